import { createHash } from 'node:crypto';

/** Short, and the same for equal values. Records hold these, so it must not change. */
export function digestOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, 22);
}

import { RE2JS } from 're2js';

export type Pattern = Pick<RegExp, 'test'>;

/** Charms write patterns for Go. One that Go refuses, such as a lookahead, is read as JSON Schema says: as JavaScript's. */
export function readGoPattern(pattern: string): Pattern {
  try {
    return RE2JS.compile(pattern);
  } catch {
    return new RegExp(pattern);
  }
}

import { copyFileSync, statSync, truncateSync } from 'node:fs';

/**
 * Moves the log to `path.1` if `incoming` bytes would take it past the limit. The file is emptied in place, because it is
 * also its writer's standard error, which must still reach it when Node itself fails.
 */
export function rotateIfFull(path: string, incoming: number, limit: number): void {
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) + incoming <= limit) return;
  try {
    copyFileSync(path, `${path}.1`);
  } finally {
    truncateSync(path);
  }
}

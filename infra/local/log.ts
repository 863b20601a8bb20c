import { appendFileSync, openSync } from 'node:fs';
import { rotateIfFull } from '../../shared/contract/host/log-file.ts';
import type { Call } from './observer.ts';

export const MAX_LOG_BYTES = 10 * 1024 * 1024;

/** Appends to `path`, and moves a full log to `path.1`. */
export function boundedLog(path: string): (text: string) => void {
  const file = openSync(path, 'a', 0o600);
  return (text) => {
    try {
      rotateIfFull(path, Buffer.byteLength(text), MAX_LOG_BYTES);
      appendFileSync(file, text);
    } catch {
      // A full disk must not stop the controller from removing things, and there is nowhere left to report it.
    }
  };
}

/** Appends each distinct call to `path` as a line of JSON, at once, so that a kill loses none. */
export function callLog(path: string): (call: Call) => void {
  const seen = new Set<string>();
  return (call) => {
    const line = `${JSON.stringify(call)}\n`;
    if (seen.has(line)) return;
    seen.add(line);
    appendFileSync(path, line);
  };
}

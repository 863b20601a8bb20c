import { rotateIfFull } from '../shared/contract/host/log-file.ts';
import { LIMITS } from '../shared/contract/limits.ts';

let previous: string | undefined;
let logPath: string | undefined;

/**
 * Rotates this file, which standard error is written to, when it is full. A pod has no such file: the kubelet
 * bounds its log.
 */
export function boundLogFile(path: string): void {
  logPath = path;
  makeRoomFor('');
}

/** Writes to the agent's own log file, for what cannot reach the controller. A lasting fault is written once. */
export function report(message: string): void {
  if (message === previous) return;
  previous = message;
  const line = `${new Date().toISOString()} ${message}\n`;
  makeRoomFor(line);
  process.stderr.write(line);
}

function makeRoomFor(line: string): void {
  try {
    if (logPath) rotateIfFull(logPath, Buffer.byteLength(line), LIMITS.agentLogBytes);
  } catch {
    // The disk is full, and there is nowhere else to say so.
  }
}

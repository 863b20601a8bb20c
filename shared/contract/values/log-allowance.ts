import { formatBytes, LIMITS } from '../limits.ts';
import { SECOND } from '../text/duration.ts';
import { counted } from '../text/words.ts';

/** A token bucket: how many bytes a unit, or a machine for its own lines, could still log at time `at`. */
export interface Allowance {
  bytes: number;
  at: number;
}

export interface LogRate {
  burstBytes: number;
  bytesPerSecond: number;
}

export const AGENT_RATE: LogRate = {
  burstBytes: LIMITS.logBurstBytes,
  bytesPerSecond: LIMITS.logBytesPerSecond,
};

/** Twice the agent's rate, so that the agent's own lines and those held up by an outage still fit. */
export const CONTROLLER_RATE: LogRate = {
  burstBytes: 2 * AGENT_RATE.burstBytes,
  bytesPerSecond: 2 * AGENT_RATE.bytesPerSecond,
};

/** Gives what is left after a line of this size, or undefined if it does not fit. */
export function spend(
  rate: LogRate,
  before: Allowance | undefined,
  bytes: number,
  now: number,
): Allowance | undefined {
  const earned = before
    ? before.bytes + (Math.max(0, now - before.at) / SECOND) * rate.bytesPerSecond
    : Infinity;
  const left = Math.floor(Math.min(earned, rate.burstBytes)) - bytes;
  return left < 0 ? undefined : { bytes: left, at: now };
}

export function droppedNotice(lines: number): string {
  return `dropped ${counted(lines, 'log line')} that came faster than ${formatBytes(AGENT_RATE.bytesPerSecond)} a second`;
}

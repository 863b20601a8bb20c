/** What a poll's reply says about when to poll again. */
export interface Pace {
  pollInMs: number;
  pollWithinMs?: number | undefined;
}

/** `heardAt` is when the agent last sent a heartbeat with a request for a hook. */
export function nextPollAt(
  { pollInMs, pollWithinMs = pollInMs }: Pace,
  polledAt: number,
  heardAt: number,
): number {
  return Math.min(Math.max(polledAt, heardAt) + pollInMs, polledAt + pollWithinMs);
}

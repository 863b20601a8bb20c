/** About 24 days, past which Node fires a timer at once. */
export const LONGEST_TIMER = 2 ** 31 - 1;

/** A signal that aborts with `signal`, or after `waitMs`, which may be Infinity. */
export function withDeadline(signal: AbortSignal | undefined, waitMs: number): AbortSignal {
  const timeout = waitMs > LONGEST_TIMER ? undefined : AbortSignal.timeout(Math.ceil(waitMs));
  // Node 20 garbage-collects a timeout that only `AbortSignal.any` refers to, so it never fires. A listener keeps it.
  timeout?.addEventListener('abort', () => {});
  return AbortSignal.any([signal, timeout].filter((each) => each !== undefined));
}

/** Doubles from `first` up to `longest`. */
export function backoff(failures: number, first: number, longest: number): number {
  return Math.min(longest, first * 2 ** Math.max(0, failures - 1));
}

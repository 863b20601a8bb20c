import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError } from '../shared/contract/api/client.ts';
import { SECOND } from '../shared/contract/text/duration.ts';

const FIRST_PAUSE = 200;
const LONGEST_PAUSE = 2 * SECOND;
/**
 * Pause for this many times a read's duration: reading a large model is slow, and competes with the work that
 * is awaited.
 */
const REST_PER_READ = 3;
const LONGEST_REST = 5 * SECOND;
/** Long enough for a controller to restart. */
const LONGEST_OUTAGE = 12 * SECOND;

/** Runs `work` with a signal that Ctrl-C aborts in place of ending the process. A second Ctrl-C ends it. */
export async function interruptible<Value>(work: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
  const interruption = new AbortController();
  const interrupt = (): void => {
    if (interruption.signal.aborted) process.exit(1);
    interruption.abort();
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  try {
    return await work(interruption.signal);
  } finally {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}

/**
 * Yields one reading after another, less and less often unless `intervalMs` is given. It rides out a short
 * outage, and ends only when `signal` is aborted.
 */
export async function* poll<Value>(
  read: () => Promise<Value>,
  signal: AbortSignal,
  intervalMs?: number,
): AsyncGenerator<Value, void> {
  try {
    for (let pause = FIRST_PAUSE; ; pause = Math.min(pause * 1.1, LONGEST_PAUSE)) {
      const askedAt = performance.now();
      const value = await readThroughOutage(read, signal);
      const rest = Math.min(REST_PER_READ * (performance.now() - askedAt), LONGEST_REST);
      yield value;
      await sleep(intervalMs ?? Math.max(pause, rest), undefined, { signal });
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

async function readThroughOutage<Value>(read: () => Promise<Value>, signal: AbortSignal): Promise<Value> {
  const giveUpAt = Date.now() + LONGEST_OUTAGE;
  for (;;) {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof ApiError && error.transient) || Date.now() >= giveUpAt) throw error;
      await sleep(FIRST_PAUSE, undefined, { signal });
    }
  }
}

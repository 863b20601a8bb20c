import { setTimeout as sleep } from 'node:timers/promises';
import { LONGEST_TIMER } from '../../shared/contract/timing.ts';

/** False if the signal cut the wait short. */
export async function slept(milliseconds: number, signal: AbortSignal): Promise<boolean> {
  for (let left = milliseconds; left > 0 && !signal.aborted; left -= LONGEST_TIMER) {
    await sleep(Math.min(left, LONGEST_TIMER), undefined, { signal }).catch(() => {});
  }
  return !signal.aborted;
}

import { FUNCTION_TIMEOUTS } from '../contract/stack/wiring.ts';
import { SECOND } from '../contract/text/duration.ts';
import { transact } from './change.ts';
import type { Context } from './context.ts';
import { leases, marksOf, type Work, workId } from './marks.ts';
import { readRange } from './store/reading.ts';

const LEASE = FUNCTION_TIMEOUTS.worker * SECOND;

export function takeLease(context: Context, work: Work): Promise<boolean> {
  return transact(context, async (change) => {
    const key = leases.key(workId(work));
    if (((await change.get(key))?.until ?? 0) > change.now) return false;
    change.put(key, { until: change.now + LEASE });
    return true;
  });
}

export function dropLease(context: Context, work: Work): Promise<void> {
  return context.store.erase([leases.key(workId(work))]);
}

/** Drops a lease that was taken outside `runWork`, and announces the work again for any worker that the lease kept out. */
export async function handBackLease(context: Context, work: Work): Promise<void> {
  await dropLease(context, work);
  const marks = await readRange(context.store, marksOf(work));
  if (marks.some(({ dueAt }) => dueAt <= context.now())) await context.bus.announce([work]);
}

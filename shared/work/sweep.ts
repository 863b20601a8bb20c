import pMap from 'p-map';
import { leftoverIndex } from '../cloud/resource.ts';
import { checkSilentAgents, reviveLocalMachines } from '../cloud/revive.ts';
import { earliest, groupBy } from '../collections.ts';
import { transact } from '../controller/change.ts';
import type { WorkerContext } from '../controller/context.ts';
import { HOUSEKEEPING } from '../controller/housekeeping.ts';
import { pollRecords } from '../remote/controllers.ts';
import { repairSchedules } from '../remote/schedule.ts';
import { readItems, readRange } from '../store/reading.ts';
import { makeRoomForRemovals } from '../teardown/room.ts';
import { SECOND } from '../text/duration.ts';
import { wakeFollowersOfLapsed } from '../wake/lapses.ts';
import { leases, marks, workId } from './marks.ts';
import { wakeLater } from './runner.ts';

export interface Health {
  oldestLeftoverSeconds: number;
  overdueWorkSeconds: number;
  remoteOutageSeconds: number;
}

/** Wakes all work that is due, or will be before the next sweep, and measures what the alarms watch. */
export async function sweep(context: WorkerContext): Promise<Health> {
  await makeRoomForRemovals(context);
  const all = await readRange(context.store, marks.range());
  const byWork = groupBy(all, (mark) => workId(mark.work));
  await pMap(byWork.values(), (group) => wakeLater(context, group), { concurrency: 8, stopOnError: false });
  if (!byWork.has(workId(HOUSEKEEPING))) await transact(context, async (change) => change.wake(HOUSEKEEPING));
  await repairSchedules(context);
  await wakeFollowersOfLapsed(context);
  await checkSilentAgents(context);
  const polls = await readRange(context.store, pollRecords.range());
  const leftovers = await readRange(context.store, leftoverIndex.range());
  const ageOfOldest = (times: number[]): number =>
    Math.max(0, Math.round((context.now() - (earliest(times) ?? Infinity)) / SECOND));
  return {
    oldestLeftoverSeconds: ageOfOldest(leftovers.map((leftover) => leftover.since)),
    overdueWorkSeconds: ageOfOldest(all.map((mark) => mark.failingSince ?? mark.dueAt)),
    remoteOutageSeconds: ageOfOldest(polls.flatMap(({ problem }) => problem?.since ?? [])),
  };
}

/** After the local host starts, no earlier worker is running, so none has to be waited for. */
export async function recoverAfterStart(context: WorkerContext): Promise<Health> {
  await makeRoomForRemovals(context);
  await context.store.erase(await readItems(context.store, leases.range()));
  await reviveLocalMachines(context);
  return sweep(context);
}

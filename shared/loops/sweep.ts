import pMap from 'p-map';
import { earliest, groupBy } from '../contract/lists.ts';
import { SECOND } from '../contract/text/duration.ts';
import type { WorkerContext } from '../features/context.ts';
import { repairSchedules } from '../features/cross-model/schedule.ts';
import { checkSilentAgents, reviveLocalMachines } from '../features/provisioning/revive.ts';
import { makeRoomForRemovals } from '../features/teardown/room.ts';
import { wakeFollowersOfLapsed } from '../features/wake-ups/lapses.ts';
import { transact } from '../kernel/change.ts';
import { leases, marks, workId } from '../kernel/marks.ts';
import { readItems, readRange } from '../kernel/store/reading.ts';
import { pollRecords } from '../records/entities/remote-controller.ts';
import { leftoverIndex } from '../records/entities/resource.ts';
import { HOUSEKEEPING } from './housekeeping.ts';
import { announceWhenDue } from './runner.ts';

export interface Health {
  oldestLeftoverSeconds: number;
  overdueWorkSeconds: number;
  remoteOutageSeconds: number;
}

/** Announces all work that is due, or will be before the next sweep, and measures what the alarms watch. */
export async function sweep(context: WorkerContext): Promise<Health> {
  await makeRoomForRemovals(context);
  const all = await readRange(context.store, marks.range());
  const byWork = groupBy(all, (mark) => workId(mark.work));
  await pMap(byWork.values(), (group) => announceWhenDue(context, group), {
    concurrency: 8,
    stopOnError: false,
  });
  if (!byWork.has(workId(HOUSEKEEPING)))
    await transact(context, async (change) => change.markDue(HOUSEKEEPING));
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

/** After the local host starts, no earlier worker is running, so all leases can be dropped. */
export async function recoverAfterStart(context: WorkerContext): Promise<Health> {
  await makeRoomForRemovals(context);
  await context.store.erase(await readItems(context.store, leases.range()));
  await reviveLocalMachines(context);
  return sweep(context);
}

import pMap from 'p-map';
import { WORKER_EVENTS } from '../../contract/stack/wiring.ts';
import { MINUTE } from '../../contract/text/duration.ts';
import { Change } from '../../kernel/change.ts';
import type { Context } from '../../kernel/context.ts';
import { readItems, readRange } from '../../kernel/store/reading.ts';
import { leaders } from '../../records/entities/leader.ts';
import { presences } from '../../records/entities/machine.ts';
import { isRemoved, models } from '../../records/entities/model.ts';
import type { Watchers } from './watchers.ts';

/** Stop waking followers after this long: if the application still has no leader, none of them is listening. */
const WAKE_FOR = 10 * MINUTE;

/**
 * Wakes the followers of leaders whose lease has lapsed. A lapse writes nothing, so the sweep checks: one query per
 * model, and one read per leader.
 */
export async function wakeFollowersOfLapsed(context: Context): Promise<void> {
  const living = (await readRange(context.store, models.range())).filter((model) => !isRemoved(model));
  const wake = async ({ uuid }: { uuid: string }): Promise<void> => {
    const watchers = await leaderless(new Change(context), uuid);
    if (watchers.length > 0) await context.bus.publish(WORKER_EVENTS.agents, { watchers });
  };
  await pMap(living, wake, { concurrency: 8 });
}

async function leaderless(reading: Change, model: string): Promise<Watchers[]> {
  const all = leaders.pick(await readItems(reading.context.store, leaders.range(model)));
  const found = [...all].map(async ([id, leader]): Promise<Watchers[]> => {
    const endsAt =
      leader.unit === undefined
        ? leader.vacantUntil
        : (await reading.get(presences.key(model, leader.machine)))?.leaseUntil;
    const lapsedFor = reading.now - (endsAt ?? 0);
    return lapsedFor >= 0 && lapsedFor < WAKE_FOR ? [{ model, kind: 'application', id }] : [];
  });
  return (await Promise.all(found)).flat();
}

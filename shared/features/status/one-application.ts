import type { StatusInfo } from '../../contract/api/schemas/status.ts';
import type { Change } from '../../kernel/change.ts';
import { applicationStatuses, applications } from '../../records/entities/application.ts';
import { presences } from '../../records/entities/machine.ts';
import type { Model } from '../../records/entities/model.ts';
import { units } from '../../records/entities/unit.ts';
import { emptyState } from '../../records/state/state.ts';
import { applicationStatus } from './unit-status.ts';

/** Reads only that application's records, since a consumer asks at every poll. */
export async function readApplicationStatus(
  reading: Change,
  model: Model,
  name: string,
): Promise<StatusInfo> {
  const [application, set, members] = await Promise.all([
    reading.get(applications.key(model.uuid, name)),
    reading.get(applicationStatuses.key(model.uuid, name)),
    reading.list(units.range(model.uuid, `${name}/`)),
  ]);
  if (!application) return { current: 'unknown' };
  const state = emptyState(model);
  if (set) state.applicationStatuses.set(name, set);
  await Promise.all(
    members.map(async ({ machine }) =>
      state.presence.set(machine, (await reading.get(presences.key(model.uuid, machine))) ?? {}),
    ),
  );
  return applicationStatus(
    { state, settings: reading.context.settings, now: reading.now },
    application,
    members,
  );
}

// Only a host's agent can delete storage on an enrolled host,
// so the host stays while it has storage that is not being removed.

import { WispError } from '../../contract/errors.ts';
import { listed } from '../../contract/text/words.ts';
import type { Change } from '../../kernel/change.ts';
import { hostEntries } from '../../records/entities/enrolled-host.ts';
import type { Machine } from '../../records/entities/machine.ts';
import { resources } from '../../records/entities/resource.ts';
import { type Storage, storages } from '../../records/entities/storage.ts';
import { resourceOfStorage } from '../../records/state/lookups.ts';
import type { ModelState } from '../../records/state/state.ts';

export function storageOn(state: ModelState, machine: Machine): Storage[] {
  if (!machine.enrolled) return [];
  return [...state.storage.values()].filter(
    ({ id }) => resourceOfStorage(state, id)?.host === machine.resource,
  );
}

export function refuseToStrandStorage(state: ModelState, machine: Machine): void {
  const ids = storageOn(state, machine).flatMap(({ id, removal }) => (removal ? [] : [id]));
  if (ids.length === 0) return;
  throw new WispError(
    'refused',
    `machine ${machine.id} holds storage (${listed(ids)}), which nothing could delete once its agent is gone`,
    `Run "wisp remove-storage -m ${state.model.name} ${ids.join(' ')}" first, with --no-destroy to keep the data.`,
  );
}

/** Whether the host has storage that is not being removed. The machine must have no units left. */
export async function holdsKeptStorage(change: Change, model: string, machine: Machine): Promise<boolean> {
  const host = machine.enrolled ? await change.get(hostEntries.key(machine.resource)) : undefined;
  const isKept = async (id: string): Promise<boolean> => {
    const volume = await change.get(resources.key(model, id));
    const storage = volume && (await change.get(storages.key(model, volume.owner.id)));
    return storage !== undefined && !storage.removal;
  };
  return (await Promise.all(Object.keys(host?.volumes ?? {}).map(isKept))).includes(true);
}

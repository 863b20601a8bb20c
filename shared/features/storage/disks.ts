// What a unit's agent is told of its storage.

import type { AttachedStorage } from '../../contract/api/schemas/storage.ts';
import type { Change } from '../../kernel/change.ts';
import type { Hook } from '../../records/entities/hook.ts';
import type { Model } from '../../records/entities/model.ts';
import { kindOfStorage, storages } from '../../records/entities/storage.ts';
import { mountPointOf, type Unit } from '../../records/entities/unit.ts';
import { resourceOfStorage } from '../../records/state/lookups.ts';
import type { ModelState } from '../../records/state/state.ts';
import { isAttachedFor } from '../provisioning/attachment.ts';
import { needsAttachments } from './mounting.ts';

/** Holds a link to each loop device that is a block store. */
const LOOP_LINKS = '/dev/wisp';

/** How a unit's hooks find a storage instance. Undefined until its volume is ready and, if it is a disk, attached. */
export function mountOf(state: ModelState, unit: Unit, id: string): AttachedStorage | undefined {
  const storage = state.storage.get(id);
  const location = locationFor(state, unit, id);
  if (!storage) return undefined;
  const { onMachine, sizeMib = 0, used } = storage;
  const [kind, unused] = [kindOfStorage(storage), !used];
  const volume = resourceOfStorage(state, id);
  if (volume && needsAttachments(volume, state.machines.get(unit.machine))) {
    const attachment = volume.state === 'ready' ? volume.attachment : undefined;
    if (attachment?.state !== 'attached' || !isAttachedFor(attachment, unit, id)) return undefined;
    if ('directory' in attachment)
      return {
        id,
        kind,
        location: mountPointOf(unit, id),
        source: { type: 'cloud', directory: attachment.directory },
      };
    const { devices } = attachment;
    return { id, kind, location: location ?? devices[0] ?? '', disk: { devices, unused } };
  }
  if (location === undefined) return undefined;
  if (onMachine) return { id, kind, location, source: { type: onMachine, sizeMib, unused } };
  if (!isMounted(state, unit, id)) return { id, kind, location };
  const directory = volume?.details?.location;
  return directory === undefined
    ? undefined
    : { id, kind, location, source: { type: 'host', directory, unused } };
}

/** The path of a unit's storage on its machine. Only the agent knows that of a disk that is a block store. */
export function locationFor(state: ModelState, unit: Unit, id: string): string | undefined {
  const storage = state.storage.get(id);
  if (!storage || storage.fault) return undefined;
  if (storage.kind === 'block') return storage.onMachine && `${LOOP_LINKS}/${id.replace('/', '-')}`;
  if (isMounted(state, unit, id)) return mountPointOf(unit, id);
  const { details } = resourceOfStorage(state, id) ?? {};
  return details?.mountPath ?? details?.location;
}

/** The mount points that this hook is the last to use. A dying unit keeps its storage to its very last hook. */
export function lastUsedBy(state: ModelState, unit: Unit, hook: Hook): string[] | undefined {
  const isLast = (id: string): boolean =>
    hook.kind === 'storage-detaching'
      ? hook.storage === id && (unit.storage[id]?.detaching !== undefined || unit.phase === 'new')
      : hook.kind === 'remove';
  const ids = Object.keys(unit.storage).filter((id) => isMounted(state, unit, id) && isLast(id));
  return ids.length > 0 ? ids.map((id) => mountPointOf(unit, id)) : undefined;
}

export async function recordFirstUse(change: Change, model: Model, hook: Hook): Promise<void> {
  if (hook.kind !== 'storage-attached') return;
  const storage = await change.get(storages.key(model.uuid, hook.storage));
  if (storage && !storage.used)
    change.put(storages.key(model.uuid, hook.storage), { ...storage, used: true });
}

/** Otherwise the storage is a device, a plain directory, or mounted by Kubernetes. */
function isMounted(state: ModelState, unit: Unit, id: string): boolean {
  if (state.storage.get(id)?.kind === 'block') return false;
  const [machine, volume] = [state.machines.get(unit.machine), resourceOfStorage(state, id)];
  return machine?.mounts === true || (volume !== undefined && needsAttachments(volume, machine));
}

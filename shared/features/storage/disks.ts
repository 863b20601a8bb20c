import { can } from '../../clouds/registry.ts';
import type { AttachedStorage } from '../../contract/api/schemas/storage.ts';
import type { Change } from '../../kernel/change.ts';
import type { Hook } from '../../records/entities/hook.ts';
import type { Model } from '../../records/entities/model.ts';
import { storages } from '../../records/entities/storage.ts';
import { mountPointOf, type Unit } from '../../records/entities/unit.ts';
import { resourceOfStorage } from '../../records/state/lookups.ts';
import type { ModelState } from '../../records/state/state.ts';
import { isAttachedFor, isDiskVolume } from '../provisioning/attachment.ts';

/** Where a unit's hooks find a storage instance. Undefined until the volume is ready and, if it is a disk, attached. */
export function mountOf(
  state: ModelState,
  unit: Unit,
  id: string,
): Omit<AttachedStorage, 'id' | 'kind'> | undefined {
  if (!isDisk(state, id)) {
    const { details } = resourceOfStorage(state, id) ?? {};
    const location = details?.mountPath ?? details?.location;
    return location === undefined ? undefined : { location };
  }
  const storage = state.storage.get(id);
  const volume = resourceOfStorage(state, id);
  const attachment = volume?.state === 'ready' ? volume.attachment : undefined;
  if (attachment?.state !== 'attached' || !isAttachedFor(attachment, unit, id)) return undefined;
  const location = mountPointOf(unit, id);
  return 'devices' in attachment
    ? { location, disk: { devices: attachment.devices, unused: !storage?.used } }
    : { location, source: { type: 'cloud', directory: attachment.directory } };
}

/** The mount points that this hook is the last to use. A dying unit keeps its disks to its very last hook. */
export function lastUsedBy(state: ModelState, unit: Unit, hook: Hook): string[] | undefined {
  const isLast = (id: string): boolean =>
    hook.kind === 'storage-detaching'
      ? hook.storage === id && (unit.storage[id]?.detaching !== undefined || unit.phase === 'new')
      : hook.kind === 'remove';
  const ids = Object.keys(unit.storage).filter((id) => isDisk(state, id) && isLast(id));
  return ids.length > 0 ? ids.map((id) => mountPointOf(unit, id)) : undefined;
}

/** From the first `storage-attached` on, a disk is never formatted again. */
export async function recordFirstUse(change: Change, model: Model, hook: Hook): Promise<void> {
  if (hook.kind !== 'storage-attached' || !can(model, 'disks')) return;
  const storage = await change.get(storages.key(model.uuid, hook.storage));
  if (storage) change.put(storages.key(model.uuid, hook.storage), { ...storage, used: true });
}

/** Asks the volume's cloud, not the model's: an enrolled host has directories even in a model on EC2. */
export function isDisk(state: ModelState, id: string): boolean {
  const resource = resourceOfStorage(state, id);
  return resource !== undefined && isDiskVolume(resource);
}

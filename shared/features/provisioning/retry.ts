import { WispError } from '../../contract/errors.ts';
import { LIMITS } from '../../contract/limits.ts';
import type { Change } from '../../kernel/change.ts';
import { type Machine, machines } from '../../records/entities/machine.ts';
import { beingRemoved, type Model, notFound } from '../../records/entities/model.ts';
import {
  FRESH_TRIES,
  isWanted,
  type Resource,
  resources,
  saveResource,
} from '../../records/entities/resource.ts';
import { storages } from '../../records/entities/storage.ts';
import { units } from '../../records/entities/unit.ts';
import { refuseWithPods } from '../pods/refusals.ts';

/** `retry-provisioning`: retries at once whichever failed of a machine, its volumes and the model's own resource. */
export async function retryProvisioning(change: Change, model: Model, id: string): Promise<void> {
  refuseWithPods(model, 'there are no machines', 'A pod or claim that fails is asked for again each minute.');
  const machine = await change.get(machines.key(model.uuid, id));
  if (!machine) throw notFound(model, 'machine', id);
  if (machine.removal) throw beingRemoved(model, 'machine', id);
  const ids = [model.resource ?? [], machine.resource, await volumesOf(change, model.uuid, machine)].flat();
  const found = await Promise.all(ids.map((each) => change.get(resources.key(model.uuid, each))));
  const failed = found.flatMap((resource) => (isWanted(resource) && resource.lastError ? [resource] : []));
  if (failed.length === 0) throw new WispError('refused', `machine ${id} has no provisioning error`);
  for (const resource of failed) {
    saveResource(
      change,
      resource.state === 'ready'
        ? { ...resource, ...FRESH_TRIES }
        : { ...resource, ...FRESH_TRIES, state: 'creating' },
    );

    change.markDue({ kind: 'resource', model: model.uuid, id: resource.id });
  }
}

/**
 * A new machine's volumes have waited for it with a growing backoff, and go on at once. Only a unit's worth fits in
 * the change, and any others keep to their own tries.
 */
export async function hastenVolumes(change: Change, { modelUuid: model, owner }: Resource): Promise<void> {
  const machine = await change.get(machines.key(model, owner.id));
  const ids = machine ? await volumesOf(change, model, machine) : [];
  for (const id of ids.slice(0, LIMITS.storagePerUnit)) {
    const volume = await change.get(resources.key(model, id));
    if (!isWanted(volume) || volume.state === 'stalled') continue;
    saveResource(change, { ...volume, ...FRESH_TRIES });
    change.markDue({ kind: 'resource', model, id });
  }
}

export async function volumesOf(change: Change, model: string, machine: Machine): Promise<string[]> {
  const placed = await Promise.all(machine.units.map((name) => change.get(units.key(model, name))));
  const ids = placed.flatMap((unit) => Object.keys(unit?.storage ?? {}));
  const held = await Promise.all(ids.map((id) => change.get(storages.key(model, id))));
  return held.flatMap((storage) => storage?.resource ?? []);
}

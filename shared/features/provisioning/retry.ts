import { WispError } from '../../contract/errors.ts';
import type { Change } from '../../kernel/change.ts';
import { type Machine, machines } from '../../records/entities/machine.ts';
import { beingRemoved, type Model, notFound } from '../../records/entities/model.ts';
import { FRESH_TRIES, isWanted, resources, saveResource } from '../../records/entities/resource.ts';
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

export async function volumesOf(change: Change, model: string, machine: Machine): Promise<string[]> {
  const placed = await Promise.all(machine.units.map((name) => change.get(units.key(model, name))));
  const ids = placed.flatMap((unit) => Object.keys(unit?.storage ?? {}));
  const held = await Promise.all(ids.map((id) => change.get(storages.key(model, id))));
  return held.flatMap((storage) => storage?.resource ?? []);
}

import type { Change } from '../../kernel/change.ts';
import { placeOf } from '../../records/entities/cloud.ts';
import type { Model } from '../../records/entities/model.ts';
import { type MachineWishes, type ResourceBase, resources } from '../../records/entities/resource.ts';

const ID_LENGTH = 12;

/** A resource's id is short, because people type it. The last group of a UUID is all random. */
export function newResourceId(change: Change): string {
  return change.context.newId().slice(-ID_LENGTH);
}

export function requestResource(
  change: Change,
  model: Model,
  request: Pick<
    ResourceBase,
    'kind' | 'owner' | 'sizeMib' | 'attributes' | 'isolated' | 'seat' | 'payload' | keyof MachineWishes
  >,
  elsewhere: Partial<ResourceBase> = {},
): string {
  const id = newResourceId(change);
  change.put(resources.key(model.uuid, id), {
    ...request,
    id,
    modelUuid: model.uuid,
    modelName: model.name,
    ...placeOf(model),
    within: model.resource,
    ...elsewhere,
    state: 'creating',
    since: change.now,
    requested: false,
    refusals: 0,
    attempts: 0,
  });
  change.markDue({ kind: 'resource', model: model.uuid, id });
  return id;
}

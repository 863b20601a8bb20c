import type { Change } from '../../kernel/change.ts';
import { placeOf } from '../../records/entities/cloud.ts';
import type { Model } from '../../records/entities/model.ts';
import { ID_LENGTH, type MachineWishes, type Resource, resources } from '../../records/entities/resource.ts';

/** Short, because people type it. The last group of a UUID is all random. */
export function newResourceId(change: Change): string {
  return change.context.newId().slice(-ID_LENGTH);
}

export function requestResource(
  change: Change,
  model: Model,
  request: Pick<Resource, 'kind' | 'owner' | 'sizeMib' | 'pod' | 'claim' | keyof MachineWishes>,
  elsewhere: Partial<Resource> = {},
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
    goal: 'create',
    goalSince: change.now,
    attempts: 0,
  });
  change.markDue({ kind: 'resource', model: model.uuid, id });
  return id;
}

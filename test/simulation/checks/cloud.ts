import { applicationOf } from '../../../shared/contract/names.ts';
import { isDisposed } from '../../../shared/records/entities/resource.ts';

/** Each thing in a cloud has a record, and each record an owner or a place among the leftovers. */
export function checkOwners(site, model) {
  const fail = (message) => site.world.fail('ownership', `in ${site.name}:${model.record.name}, ${message}`);
  for (const { id, kind, modelUuid } of site.things.values()) {
    if (modelUuid === model.uuid && !model.of('resource').has(id) && !model.forgotten.has(id))
      fail(`${kind} ${id} is in the cloud with no record`);
  }
  for (const { id, kind, owner, state, leftoverSince } of model.of('resource').values()) {
    const isLeftover = leftoverSince !== undefined;
    const isOwned =
      owner.kind === 'model' ? !model.outcome?.purged : model.of(owner.kind).get(owner.id)?.resource === id;
    if (isLeftover !== site.records.has('leftovers', id))
      fail(`the list of leftovers is wrong about ${kind} ${id}`);
    if (!isOwned && !isLeftover) fail(`${kind} ${id} has no owner and is no leftover`);
    if (isLeftover && !isDisposed({ state })) fail(`leftover ${id} is never to be deleted or released`);
  }
}

export function noteHolders({ model, kind, id, after }) {
  if (kind !== 'storage' || !after) return;
  const holders = model.holders.get(after.resource) ?? new Set([`model ${model.uuid}`, `storage ${id}`]);
  if (after.unit) holders.add(`unit ${after.unit}`).add(`application ${applicationOf(after.unit)}`);
  model.holders.set(after.resource, holders);
}

/** Runs as the cloud begins to delete a thing. */
export function checkDeletion(site, { id, kind, modelUuid }) {
  const model = site.records.model(modelUuid);
  const fail = (why) =>
    site.world.fail('data', `${kind} ${id} of ${site.name}:${model.record.name} was deleted, ${why}`);
  if (model.forgotten.has(id)) return;
  if (model.of('resource').get(id)?.state !== 'deleting') fail('though its record does not say to');
  if (model.kept.has(id)) fail('though a request to keep it was acknowledged');
  if (kind === 'volume' && ![...model.holders.get(id)].some((holder) => model.askedToDestroyData.has(holder)))
    fail('though nobody asked to destroy its data');
}

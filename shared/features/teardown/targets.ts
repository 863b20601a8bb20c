import type { RemovalTarget } from '../../contract/api/routes/teardown.ts';
import { WispError } from '../../contract/errors.ts';
import { applicationOf } from '../../contract/names.ts';
import { listed } from '../../contract/text/words.ts';
import { isPeer, type RelationEnd, relationName, splitReference } from '../../contract/values/endpoints.ts';
import type { Change } from '../../kernel/change.ts';
import type { ModelCollection } from '../../kernel/store/collection.ts';
import { applications } from '../../records/entities/application.ts';
import { type Machine, machines } from '../../records/entities/machine.ts';
import { type Model, notFound } from '../../records/entities/model.ts';
import { type Offer, offers } from '../../records/entities/offer.ts';
import { type Relation, relations } from '../../records/entities/relation.ts';
import { markPollDue } from '../../records/entities/remote-controller.ts';
import { type Removal, sameEntity, strongest } from '../../records/entities/removal.ts';
import { resources } from '../../records/entities/resource.ts';
import { saases } from '../../records/entities/saas.ts';
import { isPersistent, type Storage, storages } from '../../records/entities/storage.ts';
import { type Unit, units } from '../../records/entities/unit.ts';
import { machineRemoval, modelRemoval, relationRemoval, unitRemoval } from '../../records/state/lineage.ts';
import type { ModelState, Observation } from '../../records/state/state.ts';
import { refuseToStrandStorage } from '../hosts/kept-storage.ts';
import { refuseIfConsumed } from '../offers/describe.ts';
import { refuseMachines, refuseStorageChange, refuseWithPods } from '../pods/refusals.ts';
import { refuseIfTransient, startDetaching } from '../storage/attachments.ts';

// Finds what a removal names, and refuses what may not be removed as asked.

interface Removable {
  removal?: Removal | undefined;
}

/** Writes the removal on its target, both in the table and in `seen`. Gives it merged with any earlier removal. */
export function doomTarget(change: Change, seen: Observation, asked: Removal): Promise<Removal> {
  const { state } = seen;
  const { kind, id } = asked.target;
  const doom = async <Value extends Removable>(
    collection: ModelCollection<Value>,
    loaded: Map<string, Value>,
    prepare: (record: Value) => void | Promise<void>,
  ): Promise<Removal> => {
    const key = collection.key(state.model.uuid, id);
    const record = await change.get(key);
    if (!record) throw notFound(state.model, kind, id);
    await prepare(record);
    // A repeated command reuses the first request's id, so that repeats do not grow the record.
    const earlier =
      record.removal && sameEntity(record.removal.target, asked.target) ? record.removal.requests : [];
    const requests = earlier.length > 0 ? earlier : asked.requests;
    const removal = strongest({ ...asked, requests }, record.removal);
    change.put(key, { ...record, removal });
    loaded.set(id, { ...record, removal });
    return removal;
  };
  switch (kind) {
    case 'unit':
      return doom(units, state.units, (unit) => prepareUnit(state, unit));
    case 'relation':
      return doom(relations, state.relations, (relation) => prepareRelation(change, state, relation));
    case 'machine':
      return doom(machines, state.machines, (machine) => prepareMachine(change, state, machine, asked));
    case 'storage':
      return doom(storages, state.storage, (storage) => prepareStorage(change, state, storage, asked));
    case 'saas':
      return doom(saases, state.saas, (saas) => markPollDue(change, saas.controller));
    case 'offer':
      return doom(offers, state.offers, () => refuseIfInUse(seen, asked, ({ name }) => name === id));
    default:
      return doom(applications, state.applications, () =>
        refuseIfInUse(seen, asked, ({ application }) => application === id),
      );
  }
}

function prepareUnit(state: ModelState, unit: Unit): void {
  if (unitRemoval(state, unit)) return;
  const scaling = `Run "wisp remove-unit -m ${state.model.name} ${applicationOf(unit.name)} --num-units 1".`;
  refuseWithPods(state.model, 'units go from the highest down', scaling);
  if (unit.principal === undefined) return;
  const hint = 'Remove its principal, or the relation between them.';
  throw new WispError('refused', `${unit.name} is a subordinate of ${unit.principal}`, hint);
}

function prepareRelation(change: Change, state: ModelState, relation: Relation): void {
  if (isPeer(relation) && !relationRemoval(state, relation)) {
    throw new WispError(
      'refused',
      `relation ${relation.id} is a peer relation`,
      'It goes with its application, or when a refresh drops its endpoint.',
    );
  }
  markPollDue(change, relation.link?.poller);
}

async function prepareMachine(
  change: Change,
  state: ModelState,
  machine: Machine,
  asked: Removal,
): Promise<void> {
  if (asked.keepInstance || !machineRemoval(state, machine)) refuseMachines(state.model);
  if (asked.keepInstance) await refuseIfDeleting(change, state.model, machine);
  if (asked.forceAt !== undefined || machineRemoval(state, machine)) return;
  if (machine.units.length === 0) return refuseToStrandStorage(state, machine);
  const hint = `Remove them first, or run "wisp remove-machine -m ${state.model.name} ${machine.id} --force".`;
  throw new WispError('refused', `machine ${machine.id} has units (${listed(machine.units)})`, hint);
}

function refuseIfInUse(
  seen: Observation,
  { target, forceAt }: Removal,
  goes: (offer: Offer) => boolean,
): void {
  if (forceAt !== undefined) return;
  refuseIfConsumed(seen, `${target.kind} "${target.id}"`, [...seen.state.offers.values()].filter(goes));
}

async function prepareStorage(
  change: Change,
  state: ModelState,
  storage: Storage,
  asked: Removal,
): Promise<void> {
  if (asked.storage === 'release') refuseIfTransient(state.model, storage, 'released');
  const chosen = strongest(storage.removal, modelRemoval(state))?.storage;
  if (chosen && isPersistent(storage) && chosen !== asked.storage) {
    const cause = `storage "${storage.id}" is already to be ${chosen === 'destroy' ? 'destroyed' : 'released'}`;
    throw new WispError('refused', `${cause}, and that cannot be changed`);
  }
  if (storage.unit === undefined) return;
  const unit = state.units.get(storage.unit);
  const leaving = unit && (unit.storage[storage.id]?.detaching ?? unitRemoval(state, unit));
  if (!leaving) refuseStorageChange(state.model);
  if (asked.forceAt !== undefined) await startDetaching(change, state.model, storage, asked);
  else if (!leaving) {
    const hint = isPersistent(storage)
      ? 'Remove that unit first, detach the storage if its charm can do without it, or add --force.'
      : 'It goes with that unit. Add --force to delete it now.';
    throw new WispError('refused', `storage "${storage.id}" is attached to ${storage.unit}`, hint);
  }
}

async function refuseIfDeleting(change: Change, model: Model, { id, resource }: Machine): Promise<void> {
  const instance = await change.get(resources.key(model.uuid, resource));
  change.guard(resources.key(model.uuid, resource));
  if (instance && instance.state !== 'deleting') return;
  throw new WispError('refused', `machine ${id} is already being deleted, so it cannot be kept`);
}

export function findRelation(state: ModelState, wanted: number | [string, string]): string {
  if (typeof wanted === 'number') return String(wanted);
  const is = (end: RelationEnd, reference: string): boolean => {
    const { application, endpoint = end.endpoint } = splitReference(reference);
    return end.application === application && end.endpoint === endpoint;
  };
  const [one, other] = wanted;
  const matching = [...state.relations.values()].filter(
    ({ provider, requirer }) =>
      (is(provider, one) && is(requirer, other)) || (is(provider, other) && is(requirer, one)),
  );
  // A dying relation can outlast its application, whose name may have been taken again.
  const alive = matching.filter((relation) => !relation.removal);
  const [only, ...others] = alive.length > 0 ? alive : matching;
  if (!only) throw notFound(state.model, 'relation', wanted.join(' '));
  if (others.length === 0) return String(only.id);
  const choices = [only, ...others].map((relation) => `"${relationName(relation)}"`);
  const cause = `"${wanted.join(' ')}" is ambiguous: it matches ${choices.length} relations`;
  throw new WispError('invalid-request', cause, `Name the endpoints: ${listed(choices, 10)}.`);
}

/**
 * A new relation to an offer rewrites the offer's application,
 * so this guard makes one that is added meanwhile conflict.
 */
export async function guardAgainstNewConsumers(
  change: Change,
  model: Model,
  { kind, id }: RemovalTarget,
): Promise<void> {
  if (kind !== 'offer' && kind !== 'application') return;
  const name = kind === 'offer' ? (await change.get(offers.key(model.uuid, id)))?.application : id;
  if (name !== undefined && (await change.get(applications.key(model.uuid, name))))
    change.guard(applications.key(model.uuid, name));
}

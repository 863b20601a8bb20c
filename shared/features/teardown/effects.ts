import type { Effect, Entity, RemovalPlan, StorageChoice } from '../../contract/api/schemas/removal.ts';
import { unitNames } from '../../contract/names.ts';
import { compareNames } from '../../contract/text/order.ts';
import { relationName } from '../../contract/values/endpoints.ts';
import { isWanted } from '../../records/entities/resource.ts';
import { isPersistent, type Storage } from '../../records/entities/storage.ts';
import {
  dyingEntities,
  relationRemoval,
  storageRemoval,
  tiesOf,
  unitRemoval,
} from '../../records/state/lineage.ts';
import { locationOf, machineEntity, resourceOfStorage } from '../../records/state/lookups.ts';
import type { ModelState } from '../../records/state/state.ts';
import { storageOn } from '../hosts/kept-storage.ts';

const EFFECTS_LISTED = 300;

/** Everything that a removal request takes with it. `state` must already contain the request's removal. */
export function effectsOf(state: ModelState, request: string): Effect[] {
  const direct = dyingEntities(state).filter(({ removal }) => removal.requests.includes(request));
  const idsOf = (kind: Entity['kind']): Set<string> =>
    new Set(direct.filter(({ entity }) => entity.kind === kind).map(({ entity }) => entity.id));

  const applications = idsOf('application');
  const relations = idsOf('relation');
  for (const name of applications) {
    for (const id of state.applications.get(name)?.relations ?? []) relations.add(String(id));
  }
  for (const name of idsOf('saas')) {
    for (const id of state.saas.get(name)?.relations ?? []) relations.add(String(id));
  }
  const offers = idsOf('offer');
  for (const consumer of state.consumers.values()) {
    if (offers.has(consumer.offer))
      for (const id of Object.values(consumer.relations)) relations.add(String(id));
  }
  const units = idsOf('unit');
  for (const unit of state.units.values()) {
    const ties = tiesOf(state, unit);
    const untied = ties.every((tie) => relationRemoval(state, tie));
    if (untied && ties.some((tie) => relations.has(String(tie.id)))) units.add(unit.name);
  }
  const machines = idsOf('machine');
  const leaves = (name: string): boolean => {
    const unit = state.units.get(name);
    return !unit || units.has(name) || unitRemoval(state, unit) !== undefined;
  };
  for (const machine of state.machines.values()) {
    if (
      machine.units.some((name) => units.has(name)) &&
      machine.units.every(leaves) &&
      storageOn(state, machine).every((storage) => storageChoiceFor(state, storage))
    )
      machines.add(machine.id);
  }
  const storage = idsOf('storage');
  for (const { id, unit } of state.storage.values()) {
    if (unit !== undefined && units.has(unit)) storage.add(id);
  }
  for (const { application, next, count } of state.orders.values()) {
    if (applications.has(application))
      for (const name of unitNames(application, { first: next, count })) units.add(name);
  }

  const sorted = (ids: Set<string>): string[] => [...ids].sort(compareNames);
  const removing = (kind: Entity['kind'], ids: Set<string>): Effect[] =>
    sorted(ids).map((id) => ({ action: 'remove', entity: { kind, id } }));
  // Storage comes early, so that a long list is never cut before it has said what happens to data.
  return [
    ...removing('application', applications),
    ...removing('saas', idsOf('saas')),
    ...removing('offer', offers),
    ...sorted(storage).flatMap((id) => storageEffect(state, id)),
    ...sorted(relations).flatMap((id) => relationEffect(state, id)),
    ...removing('unit', units),
    ...sorted(machines).map((id) => machineEffect(state, id)),
  ];
}

export function summarize(effects: Effect[]): RemovalPlan {
  return { effects: effects.slice(0, EFFECTS_LISTED), omitted: Math.max(0, effects.length - EFFECTS_LISTED) };
}

/** Whether the storage's data will be destroyed or released, if that is decided. `further` is a pending choice. */
export function storageChoiceFor(
  state: ModelState,
  storage: Storage,
  further?: StorageChoice,
): StorageChoice | undefined {
  const unit = state.units.get(storage.unit ?? '');
  if (!isPersistent(storage))
    return storageRemoval(state, storage) || (unit && unitRemoval(state, unit)) ? 'destroy' : undefined;
  const volume = resourceOfStorage(state, storage.id);
  if (!isWanted(volume)) return volume?.state === 'releasing' ? 'release' : 'destroy';
  const choices = [
    storageRemoval(state, storage)?.storage,
    unit && unitRemoval(state, unit)?.storage,
    further,
  ];
  return choices.includes('release') ? 'release' : choices.find((choice) => choice);
}

function storageEffect(state: ModelState, id: string): Effect[] {
  const storage = state.storage.get(id);
  if (!storage) return [];
  const choice = isPersistent(storage) ? storageChoiceFor(state, storage) : 'destroy';
  const entity = { kind: 'storage', id } as const;
  return [{ action: choice ?? 'detach', entity, detail: locationOf(state, id) }];
}

function relationEffect(state: ModelState, id: string): Effect[] {
  const relation = state.relations.get(id);
  return relation
    ? [{ action: 'remove', entity: { kind: 'relation', id }, detail: relationName(relation) }]
    : [];
}

function machineEffect(state: ModelState, id: string): Effect {
  const machine = state.machines.get(id);
  const kept = machine?.removal?.keepInstance ? state.resources.get(machine.resource) : undefined;
  return {
    action: 'remove',
    entity: machineEntity(state, id),
    detail: kept?.details?.location,
  };
}

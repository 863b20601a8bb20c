import { earliest } from '../../contract/lists.ts';
import { applicationOf } from '../../contract/names.ts';
import type { Application } from '../../records/entities/application.ts';
import { isAboutRelation, isAboutStorage } from '../../records/entities/hook.ts';
import type { Relation } from '../../records/entities/relation.ts';
import { isAbandoned, isForced, type Removal, strongest } from '../../records/entities/removal.ts';
import { isWanted, type Resource } from '../../records/entities/resource.ts';
import { openHook, type Unit } from '../../records/entities/unit.ts';
import {
  applicationRemoval,
  dyingEntities,
  machineRemoval,
  modelRemoval,
  relationRemoval,
  storageRemoval,
  tiesOf,
  unitRemoval,
} from '../../records/state/lineage.ts';
import { resourceOfStorage } from '../../records/state/lookups.ts';
import { hasEntities, type ModelState, ownResource } from '../../records/state/state.ts';
import { detachingHooks, teardownHooks } from '../hooks/teardown-hooks.ts';
import { hasCounterparts } from '../relations/counterparts/index.ts';
import { isFreeOfRelations, remoteSteps, untoldSaas } from './remote-plan.ts';
import type { Step } from './step.ts';

/** Steps that are safe only if the plan's earlier steps succeeded. Every other step checks its own preconditions. */
export const RELIES_ON_EARLIER_STEPS: Step['action'][] = [
  'delete-relation',
  'delete-offer',
  'delete-application',
  'delete-machine',
  'delete-storage',
  'leave-over',
];

/**
 * The one removal mechanism: every step that can be taken now, in an order in which it is safe to take them.
 * No step waits for an agent unless a hook is owed, and force ends that wait.
 */
export function planRemovals(state: ModelState, now: number): Step[] {
  const units = [...state.units.values()];
  const occupied = {
    relations: new Set(units.flatMap((unit) => Object.keys(unit.relations))),
    applications: new Set([
      ...units.map((unit) => applicationOf(unit.name)),
      ...[...state.orders.values()].map((order) => order.application),
    ]),
  };
  return [
    ...upgradeSteps(state),
    ...units.flatMap((unit) => orphanSteps(state, unit)),
    ...units.flatMap((unit) =>
      unitSteps(state, unit, now).map((step) => ({ ...step, machine: unit.machine })),
    ),
    ...[...state.relations.values()].flatMap((relation) =>
      relationSteps(state, relation, occupied.relations, now),
    ),
    ...remoteSteps(state, now),
    ...[...state.orders.values()].flatMap(({ id, application }): Step[] => {
      const removal = applicationRemoval(state, application);
      return removal ? [{ action: 'drop-order', id, removal }] : [];
    }),
    ...[...state.applications.values()]
      .filter(({ name }) => !occupied.applications.has(name))
      .flatMap((application) => applicationSteps(state, application, now)),
    ...cloudSteps(state, now),
  ];
}

/** The next moment at which time alone lets a removal go further. */
export function nextDeadline(state: ModelState, now: number): number | undefined {
  const detachments = [...state.units.values()].flatMap((unit) => Object.values(unit.storage));
  const removals = [
    ...dyingEntities(state).map(({ removal }) => removal),
    ...detachments.flatMap(({ detaching }) => detaching ?? []),
  ];
  const times = removals.flatMap(({ forceAt, abandonAt }) => [forceAt, abandonAt]);
  return earliest(times.filter((time) => time !== undefined && time > now));
}

export function owesHooks(unit: Unit): boolean {
  // An installed unit owes at least `remove`. Returning early saves listing a `departed` hook for each counterpart.
  if (unit.phase !== 'new' && unit.phase !== 'removed') return true;
  return openHook(unit) !== undefined || teardownHooks(unit).length > 0;
}

export function owesRelationHooks(unit: Unit, relation: number): boolean {
  const progress = unit.relations[relation];
  if (!progress) return false;
  if (progress.kind === 'regular') return true;
  return isAboutRelation(openHook(unit), relation) || hasCounterparts(progress);
}

export function owesStorageHooks(unit: Unit, storage: string): boolean {
  return isAboutStorage(openHook(unit), storage) || detachingHooks(unit, storage).length > 0;
}

/**
 * A deleted unit leaves a copy of its removal on its machine and storage.
 * If the request is forced later, this forces the copies.
 */
function upgradeSteps(state: ModelState): Step[] {
  const entities = [state.applications, state.machines, state.units].flatMap((records) => [
    ...records.values(),
  ]);
  const forced = new Map<string, Removal>();
  for (const { removal } of entities) {
    if (removal?.forceAt === undefined) continue;
    for (const request of removal.requests) forced.set(request, strongest(removal, forced.get(request)));
  }
  const upgrade = (
    action: 'force-machine' | 'force-storage',
    id: string,
    own: Removal | undefined,
  ): Step[] => {
    const force = strongest(...(own?.requests ?? []).map((request) => forced.get(request)));
    if (!force || (force.forceAt ?? Infinity) >= (own?.forceAt ?? Infinity)) return [];
    return [{ action, id, removal: { ...force, requests: [], storage: undefined, keepInstance: undefined } }];
  };
  return [
    ...[...state.machines.values()].flatMap(({ id, removal }) => upgrade('force-machine', id, removal)),
    ...[...state.storage.values()].flatMap(({ id, removal }) => upgrade('force-storage', id, removal)),
  ];
}

/**
 * A subordinate dies with its last relation to its principal.
 * That is stored, or relating them again would revive the unit.
 */
function orphanSteps(state: ModelState, unit: Unit): Step[] {
  const removals = tiesOf(state, unit).map((relation) => relation.removal);
  const removal = removals.includes(undefined) ? undefined : strongest(...removals);
  if (!removal) return [];
  const known = unitRemoval(state, unit);
  const merged = strongest(removal, known);
  if (known && merged.forceAt === known.forceAt && merged.requests.length === known.requests.length)
    return [];
  return [{ action: 'doom-subordinate', id: unit.name, removal }];
}

function unitSteps(state: ModelState, unit: Unit, now: number): Step[] {
  const id = unit.name;
  const removal = unitRemoval(state, unit);
  const forced = isForced(removal, now);
  const leaving = Object.entries(unit.relations).flatMap(([key, progress]): Step[] => {
    const relation = Number(key);
    const ending = state.relations.get(key)?.removal;
    if (ending && !forced && (isForced(ending, now) || !owesRelationHooks(unit, relation))) {
      return [{ action: 'leave-relation', id, relation, removal: ending }];
    }
    return removal && !forced && !progress.withdrawn ? [{ action: 'withdraw', id, relation, removal }] : [];
  });
  const skipping: Step[] =
    removal && forced && owesHooks(unit) ? [{ action: 'skip-hooks', id, removal }] : [];
  const detaching = Object.entries(unit.storage).flatMap(([storage, attachment]): Step[] => {
    const cause = strongest(attachment.detaching, removal);
    // A dying unit keeps its storage until its last hook has run, so no data goes from under a running workload.
    const free = attachment.detaching ? !owesStorageHooks(unit, storage) : !owesHooks(unit);
    return cause && (free || isForced(cause, now)) ? [{ action: 'detach', id, storage, removal: cause }] : [];
  });
  const deleting: Step[] =
    removal && (forced || !owesHooks(unit)) && unit.subordinates.length === 0
      ? [{ action: 'delete-unit', id, removal }]
      : [];
  return [...leaving, ...skipping, ...detaching, ...deleting];
}

/**
 * A unit checks only the relation's own record before it enters.
 * So the removal is stored there before the relation counts as empty.
 */
function relationSteps(state: ModelState, relation: Relation, occupied: Set<string>, now: number): Step[] {
  const id = String(relation.id);
  const removal = relationRemoval(state, relation);
  if (!removal) return [];
  if (!relation.removal) return [{ action: 'doom-relation', id, removal }];
  return occupied.has(id) || untoldSaas(state, relation, now)
    ? []
    : [{ action: 'delete-relation', id, removal }];
}

function applicationSteps(state: ModelState, { name, relations }: Application, now: number): Step[] {
  const removal = applicationRemoval(state, name);
  if (!removal) return [];
  const free = isFreeOfRelations(state, relations, removal, now);
  return free ? [{ action: 'delete-application', id: name, removal }] : [];
}

function cloudSteps(state: ModelState, now: number): Step[] {
  const stepsFor = (owner: Step, resource: Resource | undefined, keep: boolean): Step[] => {
    const { removal } = owner;
    const goal = keep ? 'release' : 'delete';
    const dispose: Step[] = isWanted(resource) ? [{ action: 'dispose', id: resource.id, goal, removal }] : [];
    return !resource || isAbandoned(removal, now) ? [...dispose, owner] : dispose;
  };
  const ofStorage = [...state.storage.values()].flatMap((storage) => {
    const removal = storageRemoval(state, storage);
    if (!removal || storage.unit !== undefined) return [];
    const owner: Step = { action: 'delete-storage', id: storage.id, removal };
    return stepsFor(owner, resourceOfStorage(state, storage.id), removal.storage !== 'destroy');
  });
  const ofMachines = [...state.machines.values()].flatMap((machine) => {
    const removal = machineRemoval(state, machine);
    if (!removal || machine.units.length > 0) return [];
    const owner: Step = { action: 'delete-machine', id: machine.id, removal };
    return stepsFor(owner, state.resources.get(machine.resource), removal.keepInstance === true);
  });
  const removal = modelRemoval(state);
  const own = hasEntities(state) ? undefined : ownResource(state);
  const ofModel = removal && own ? stepsFor({ action: 'leave-over', id: own.id, removal }, own, false) : [];
  return [...ofStorage, ...ofMachines, ...ofModel];
}

import { applicationOf, byNumber } from '../../contract/names.ts';
import type { Hook, RelationHook } from '../../records/entities/hook.ts';
import { endsFor, type Relation } from '../../records/entities/relation.ts';
import type { RelationProgress, Unit } from '../../records/entities/unit.ts';
import { isOpen, unitRemoval } from '../../records/state/lineage.ts';
import { isLeader, relationsOf } from '../../records/state/lookups.ts';
import type { ModelState } from '../../records/state/state.ts';
import type { RemoteSide } from '../relations/counterparts/index.ts';
import { mountOf } from '../storage/disks.ts';
import { bootOf, owesRestart } from './machine-changes.ts';
import { detachingHooks, leavingHooks, owedChanged, teardownHooks } from './teardown-hooks.ts';

/** The other side of each live relation that the unit is in, by relation id. */
export type RemoteSides = Map<number, RemoteSide>;

/** The hook that is due next, in Juju's order, for a unit with no running or failed hook. */
export function nextHook(state: ModelState, unit: Unit, sides: RemoteSides): Hook | undefined {
  const first = hookBeforeNews(state, unit);
  if (first || unit.phase === 'new' || unitRemoval(state, unit)) return first;
  return relationsIn(unit).flatMap(([id, progress]) => relationHook(id, progress, sides.get(id)) ?? [])[0];
}

/** The next hook, if it comes before any news from the other side of a relation, which then need not be read. */
export function hookBeforeNews(state: ModelState, unit: Unit): Hook | undefined {
  if (unitRemoval(state, unit)) return teardownHooks(unit)[0];

  const [owed] = relationsIn(unit).flatMap(([id, progress]) => owedChanged(id, progress));
  // A unit that is being set up again in a new container runs `install` before either of these.
  if (owed && unit.phase !== 'new') return owed;
  if (unit.upgrading && unit.phase !== 'new') return { kind: 'upgrade-charm' };
  const storage = storageHook(state, unit);
  if (storage) return storage;
  if (unit.phase === 'new') return awaitsStorage(unit) ? undefined : { kind: 'install' };
  return (
    createdHook(state, unit) ??
    leadershipHook(state, unit) ??
    configHook(state, unit) ??
    (unit.phase === 'installed' || owesRestart(state, unit) ? { kind: 'start' } : undefined)
  );
}

function relationsIn(unit: Unit): (readonly [number, RelationProgress])[] {
  return Object.entries(unit.relations).map(([id, progress]) => [Number(id), progress] as const);
}

/**
 * The live relations that an installed unit belongs in and has not entered. A peer endpoint has one relation at a time,
 * so when a refresh brings back an endpoint that another dropped, the unit first leaves the old relation.
 */
export function relationsToEnter(state: ModelState, unit: Unit): Relation[] {
  if (unit.phase === 'new' || unitRemoval(state, unit)) return [];
  const taken = Object.values(unit.relations).flatMap(({ kind, endpoint }) =>
    kind === 'peer' ? endpoint : [],
  );
  return relationsOf(state, unit).filter(
    (relation) =>
      isOpen(state, relation) &&
      !unit.relations[relation.id] &&
      !taken.includes(endsFor(relation, unit.name).own.endpoint),
  );
}

/** A hook always sees current data, so a retried or owed one is recorded with the current version of that data. */
export function withCurrentVersion(hook: Hook, state: ModelState, unit: Unit, sides: RemoteSides): Hook {
  if (hook.kind === 'start') return { ...hook, boot: bootOf(state, unit) };
  if (hook.kind === 'config-changed') return configHook(state, unit) ?? hook;
  if (hook.kind !== 'changed') return hook;
  const side = sides.get(hook.relation);
  const current = hook.remoteUnit === undefined ? side?.application : side?.members.get(hook.remoteUnit);
  return current === undefined ? hook : { ...hook, version: current };
}

function storageHook(state: ModelState, unit: Unit): Hook | undefined {
  const hooks = Object.entries(unit.storage).flatMap(([storage, { attached, detaching }]): Hook[] => {
    if (detaching) return detachingHooks(unit, storage);
    return !attached && mountOf(state, unit, storage) ? [{ kind: 'storage-attached', storage }] : [];
  });
  return hooks[0];
}

function awaitsStorage(unit: Unit): boolean {
  return Object.values(unit.storage).some(({ attached, detaching }) => !attached && !detaching);
}

function createdHook(state: ModelState, unit: Unit): Hook | undefined {
  const uncreated = relationsToEnter(state, unit)
    .map((relation) => ({ id: relation.id, ...endsFor(relation, unit.name).own }))
    .find((end) => !end.implicit);
  return uncreated && { kind: 'created', relation: uncreated.id, endpoint: uncreated.endpoint };
}

function leadershipHook(state: ModelState, unit: Unit): Hook | undefined {
  const leads = isLeader(state, unit.name);
  if (leads) return unit.seenLeader ? undefined : { kind: 'leader-elected' };
  const version = state.applications.get(applicationOf(unit.name))?.leaderSettingsVersion;
  const told = unit.seenLeader === false && unit.seenLeaderSettings === version;
  return told ? undefined : { kind: 'leader-settings-changed', version };
}

function configHook(state: ModelState, unit: Unit): Hook | undefined {
  const version = state.applications.get(applicationOf(unit.name))?.configVersion ?? unit.seenConfig;
  return version === unit.seenConfig && !unit.moved ? undefined : { kind: 'config-changed', version };
}

/** `side` is absent if the relation is dying or suspended, and the unit then leaves it. */
function relationHook(
  relation: number,
  progress: RelationProgress,
  side?: RemoteSide,
): RelationHook | undefined {
  if (progress.kind === 'implicit') return undefined;
  if (!side) return leavingHooks(relation, progress)[0];
  const { endpoint } = progress;
  const { seen } = side;
  const first = (names: string[]): string | undefined => names.sort(byNumber)[0];
  const members = [...side.members.keys()];

  const gone = first(Object.keys(seen).filter((name) => !side.members.has(name)));
  if (gone) return { kind: 'departed', relation, endpoint, remoteUnit: gone };
  if (side.application !== progress.seenApplication) {
    return { kind: 'changed', relation, endpoint, version: side.application };
  }
  const arrived = first(members.filter((name) => seen[name] === undefined));
  if (arrived) return { kind: 'joined', relation, endpoint, remoteUnit: arrived };
  const changed = first(members.filter((name) => seen[name] !== side.members.get(name)));
  if (!changed) return undefined;
  return { kind: 'changed', relation, endpoint, remoteUnit: changed, version: side.members.get(changed) };
}

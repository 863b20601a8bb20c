import { describeHook, type Hook, type RelationHook } from '../../records/entities/hook.ts';
import { openHook, type RelationProgress, type Unit } from '../../records/entities/unit.ts';
import { counterparts, justJoinedCounterpart } from '../relations/counterparts/index.ts';
import { recordHookDone } from './progress.ts';

// The teardown hooks that a unit has yet to run follow from its own record, so the controller knows them without the
// agent.

/** Every hook between this unit and its removal, in order. */
export function teardownHooks(unit: Unit): Hook[] {
  const detaching = Object.keys(unit.storage).flatMap((id) => detachingHooks(unit, id));
  const leaving = Object.entries(unit.relations).flatMap(([id, progress]) =>
    leavingHooks(Number(id), progress),
  );
  const stop: Hook[] = unit.phase === 'started' ? [{ kind: 'stop' }] : [];
  const remove: Hook[] = unit.phase === 'new' || unit.phase === 'removed' ? [] : [{ kind: 'remove' }];
  const owed = Object.entries(unit.relations).flatMap(([id, progress]) => owedChanged(Number(id), progress));
  return [...owed, ...detaching, ...leaving, ...stop, ...remove];
}

export function detachingHooks(unit: Unit, storage: string): Hook[] {
  return unit.storage[storage]?.attached ? [{ kind: 'storage-detaching', storage }] : [];
}

export function leavingHooks(relation: number, progress: RelationProgress): RelationHook[] {
  const { kind, endpoint } = progress;
  const departures = counterparts(progress).map(
    (remoteUnit): RelationHook => ({ kind: 'departed', relation, endpoint, remoteUnit }),
  );
  return kind === 'regular' ? [...departures, { kind: 'broken', relation, endpoint }] : departures;
}

/** A `joined` is followed next by `changed` for the same unit, whatever else has happened. */
export function owedChanged(relation: number, progress: RelationProgress): RelationHook[] {
  const { endpoint } = progress;
  const remoteUnit = justJoinedCounterpart(progress);
  return remoteUnit === undefined ? [] : [{ kind: 'changed', relation, endpoint, remoteUnit, version: 1 }];
}

/** Names the unit's running or failed hook, and then the hooks that `hooksOf` would give once that one is done. */
export function outstandingHooks(unit: Unit, hooksOf: (unit: Unit) => Hook[]): string[] {
  const open = openHook(unit);
  if (!open) return hooksOf(unit).map((hook) => describeHook(hook));
  const after = structuredClone(unit);
  recordHookDone(after, open);
  return [open, ...hooksOf(after)].map((hook) => describeHook(hook));
}

// Who a unit's counterparts are, which follows from its record alone: those in `seen`, and in a large relation also
// those in the spans of `filed`.

import type { RelationSnapshot } from '../../../contract/api/schemas/hook.ts';
import { byNumber } from '../../../contract/names.ts';
import { type Span, unitsIn } from '../../../contract/values/spans.ts';
import type { RelationHook } from '../../../records/entities/hook.ts';
import { JUST_JOINED, type RelationProgress } from '../../../records/entities/unit.ts';
import { countIn, spansUnit, withoutUnit, withUnits } from './spans.ts';

/** A hook's snapshot names up to this many members of a relation, and gives more as spans. */
const MOST_NAMED = 200;

/** In the order of their numbers. */
export function counterparts(progress: RelationProgress): string[] {
  return progress.filed
    ? unitsIn(spansOf(progress), progress.filed.application)
    : Object.keys(progress.seen).sort(byNumber);
}

export function hasCounterparts(progress: RelationProgress): boolean {
  return spansOf(progress).length > 0;
}

export function isCounterpart({ seen, filed }: RelationProgress, unit: string): boolean {
  return seen[unit] !== undefined || spansUnit(filed?.spans ?? [], unit);
}

/** The counterpart that has had its `joined` hook, but not yet the `changed` that must follow. */
export function justJoinedCounterpart({ seen }: RelationProgress): string | undefined {
  return Object.keys(seen).find((name) => seen[name] === JUST_JOINED);
}

/** Records that the charm has seen this version of the remote unit's data. */
export function recordCounterpart(progress: RelationProgress, unit: string, version: number): void {
  progress.seen[unit] = version;
}

export function forgetCounterpart(progress: RelationProgress, unit: string): void {
  delete progress.seen[unit];
  if (progress.filed) progress.filed.spans = withoutUnit(progress.filed.spans, unit);
}

/** What `relation-list` gives. During a `hook` of this relation, its remote unit has already joined or departed. */
export function membersForHook(
  progress: RelationProgress,
  application: string,
  hook: RelationHook | undefined,
): Pick<RelationSnapshot, 'members' | 'memberSpans'> {
  let spans = spansOf(progress);
  if (hook?.remoteUnit)
    spans =
      hook.kind === 'departed' ? withoutUnit(spans, hook.remoteUnit) : withUnits(spans, [hook.remoteUnit]);
  return countIn(spans) > MOST_NAMED
    ? { members: [], memberSpans: spans }
    : { members: unitsIn(spans, application) };
}

function spansOf({ seen, filed }: RelationProgress): Span[] {
  return withUnits(filed?.spans ?? [], Object.keys(seen));
}

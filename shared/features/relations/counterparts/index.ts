// Which remote units a charm has been told of. That follows from its unit's record alone.

import { byNumber } from '../../../contract/names.ts';
import { type Span, unitsIn } from '../../../contract/values/spans.ts';
import type { RelationProgress } from '../../../records/entities/unit.ts';
import { spansUnit, withoutUnit, withUnits } from './spans.ts';

export function isCounterpart({ seen, filed }: RelationProgress, unit: string): boolean {
  return seen[unit] !== undefined || spansUnit(filed?.spans ?? [], unit);
}

export function counterpartSpans({ seen, filed }: RelationProgress): Span[] {
  return withUnits(filed?.spans ?? [], Object.keys(seen));
}

/** In order. */
export function counterparts(progress: RelationProgress): string[] {
  return progress.filed
    ? unitsIn(counterpartSpans(progress), progress.filed.application)
    : Object.keys(progress.seen).sort(byNumber);
}

export function forgetCounterpart(progress: RelationProgress, unit: string): void {
  delete progress.seen[unit];
  if (progress.filed) progress.filed.spans = withoutUnit(progress.filed.spans, unit);
}

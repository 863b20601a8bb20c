// The units of one application, as runs of their numbers. Thousands of names are mostly a few runs.

import { numberOf, unitNames } from '../names.ts';

/** Both ends are included. In a list, spans rise and none touches the next. */
export type Span = [first: number, last: number];

/** For units of one application. */
export function byNumber(left: string, right: string): number {
  return numberOf(left) - numberOf(right);
}

export function spansUnit(spans: Span[], unit: string): boolean {
  const number = numberOf(unit);
  return spans.some(([first, last]) => first <= number && number <= last);
}

export function countIn(spans: Span[]): number {
  return spans.reduce((count, [first, last]) => count + last - first + 1, 0);
}

export function unitsIn(spans: Span[], application: string): string[] {
  return spans.flatMap(([first, last]) => unitNames(application, { first, count: last - first + 1 }));
}

export function withUnits(spans: Span[], units: string[]): Span[] {
  const singles = units.map(numberOf).map((number): Span => [number, number]);
  const merged: Span[] = [];
  for (const [first, last] of [...spans, ...singles].sort(([left], [right]) => left - right)) {
    const previous = merged.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else merged.push([first, last]);
  }
  return merged;
}

export function withoutUnit(spans: Span[], unit: string): Span[] {
  const number = numberOf(unit);
  return spans.flatMap(([first, last]) => {
    const below: Span = [first, Math.min(last, number - 1)];
    const above: Span = [Math.max(first, number + 1), last];
    return [below, above].filter(([from, to]) => from <= to);
  });
}

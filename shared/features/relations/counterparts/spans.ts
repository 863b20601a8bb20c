import { numberOf } from '../../../contract/names.ts';
import type { Span } from '../../../contract/values/spans.ts';

export function spansUnit(spans: Span[], unit: string): boolean {
  const number = numberOf(unit);
  return spans.some(([first, last]) => first <= number && number <= last);
}

export function countIn(spans: Span[]): number {
  return spans.reduce((count, [first, last]) => count + last - first + 1, 0);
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

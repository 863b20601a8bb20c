// The units of one application, as ranges of consecutive numbers. Thousands of units usually make only a few.

import { unitNames } from '../names.ts';

/** Both ends are included. In a list, spans rise and none touches the next. */
export type Span = [first: number, last: number];

export function unitsIn(spans: Span[], application: string): string[] {
  return spans.flatMap(([first, last]) => unitNames(application, { first, count: last - first + 1 }));
}

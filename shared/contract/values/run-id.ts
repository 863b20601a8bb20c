// An agent numbers a unit's runs in the end of one random UUID. So the controller can tell a late copy of an old
// request from a new one, with no clock and no list of past runs. Ids that are each drawn afresh are never in order.

const COUNTER_DIGITS = 8;

const seriesOf = (id: string): string => id.slice(0, -COUNTER_DIGITS);
const countOf = (id: string): number => Number.parseInt(id.slice(-COUNTER_DIGITS), 16);
const runId = (id: string, count: number): string =>
  seriesOf(id) + count.toString(16).padStart(COUNTER_DIGITS, '0');

export function firstRunId(randomUuid: string): string {
  return runId(randomUuid, 0);
}

export function nextRunId(id: string): string {
  return runId(id, countOf(id) + 1);
}

export function isEarlierRun(id: string, other: string | undefined): boolean {
  return other !== undefined && seriesOf(id) === seriesOf(other) && countOf(id) < countOf(other);
}

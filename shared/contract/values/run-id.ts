// A run's id is a random UUID whose last digits count the unit's runs. So the controller can tell a late copy of an old
// request from a new one, with no clock and no list of past runs. Ids from different UUIDs have no order.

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

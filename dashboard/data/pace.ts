// On AWS each request costs money, so the page asks often only while the answer is changing.
import { MINUTE, SECOND, withoutDurations } from '../../shared/contract/text/duration.ts';

/** The shortest pause for what is being watched, and for what is only glanced at. */
export const WATCHING = 3 * SECOND;
export const GLANCING = 20 * SECOND;
const LONGEST_PAUSE = MINUTE;
/** How long an answer may take before the page shows the previous one as stale. */
export const LATE = 8 * SECOND;

/** The controller reads all of a model for each answer about it, so a large one is asked about less often. */
export function pauseForModel(units: number, shortest: number = WATCHING): number {
  return shortest + units * 12;
}

export function nextPause(last: number, shortest: number, changed: boolean): number {
  return Math.max(shortest, changed ? 0 : Math.min(last * 1.5, LONGEST_PAUSE));
}

/** Leaves out times and durations: what has only grown older has not changed. */
export function fingerprint(value: unknown): string {
  return withoutDurations(JSON.stringify(value).replace(/\d{4}-[\d-]+T[\d:.]+Z/g, ''));
}

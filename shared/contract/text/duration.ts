import { WispError } from '../errors.ts';
import { quote } from './words.ts';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const LONGEST_DURATION = 30 * DAY;

const UNITS: Record<string, number> = { h: HOUR, m: MINUTE, s: SECOND, ms: 1 };
const PART = /(\d{1,10}(?:\.\d{1,9})?)(ms|h|m|s)/g;

/** Reads a duration as Juju writes it (`90s`, `1h30m`, `0`) into milliseconds. */
export function parseDuration(text: string, longest: number = LONGEST_DURATION): number {
  if (text === '0') return 0;
  if (text === '' || text.replace(PART, '') !== '') {
    throw new WispError(
      'invalid-request',
      `${quote(text)} is not a duration (use a number and a unit, such as 90s, 5m or 1h30m)`,
    );
  }
  let total = 0;
  for (const [, amount, unit = ''] of text.matchAll(PART)) total += Number(amount) * (UNITS[unit] ?? 0);
  if (total > longest) {
    throw new WispError('invalid-request', `a duration is at most ${formatDuration(longest)}`);
  }
  return Math.round(total);
}

/** Writes milliseconds as `1h30m` or `45s`, to the nearest second unless it is under one. */
export function formatDuration(milliseconds: number): string {
  if (milliseconds <= 0) return '0s';
  if (milliseconds < SECOND) return `${Math.round(milliseconds)}ms`;
  const seconds = Math.round(milliseconds / SECOND);
  const parts: [number, string][] = [
    [Math.floor(seconds / 3600), 'h'],
    [Math.floor(seconds / 60) % 60, 'm'],
    [seconds % 60, 's'],
  ];
  return parts.map(([amount, unit]) => (amount > 0 ? `${amount}${unit}` : '')).join('');
}

/** Strips durations from a message, so that a blocker which has only grown older compares as unchanged. */
export function withoutDurations(text: string): string {
  return text.replace(/\b(?:\d+(?:ms|h|m|s))+\b/g, '');
}

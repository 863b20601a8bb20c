import type { RotatePolicy } from '../../contract/api/schemas/secret.ts';
import { DAY, HOUR, MINUTE } from '../../contract/text/duration.ts';
import type { Secret } from '../../records/entities/secret.ts';

/** How soon an owner that ignored `secret-rotate` or `secret-expired` is told again, as in Juju. */
export const REMINDER_DELAY = 5 * MINUTE;

const SPANS = { hourly: HOUR, daily: DAY, weekly: 7 * DAY };
const MONTHS = { monthly: 1, quarterly: 3, yearly: 12 };

export function nextRotation(policy: RotatePolicy, from: number): number | undefined {
  if (policy === 'never') return undefined;
  if (policy === 'hourly' || policy === 'daily' || policy === 'weekly') return from + SPANS[policy];
  const date = new Date(from);
  return date.setUTCMonth(date.getUTCMonth() + MONTHS[policy]);
}

/** The times at which a secret's owner has a hook due. */
export function deadlinesOf({ rotatesAt, revisions }: Secret): number[] {
  return [rotatesAt, ...revisions.map(({ remindAt }) => remindAt)].filter((time) => time !== undefined);
}

import { z } from 'zod';
import { timestamp } from '../../shared/contract/api/schemas/common.ts';
import { DAY, parseDuration } from '../../shared/contract/text/duration.ts';
import { isoTime, quote } from '../../shared/contract/text/words.ts';
import { UsageError } from './tool.ts';

const LONGEST_EXPIRY = 100 * 365 * DAY;

/** A time without a zone is in UTC. */
export function expiryOf(text: string, now: number): string {
  const time = [text, `${text}Z`].find((each) => z.iso.datetime({ offset: true }).safeParse(each).success);
  const inUtc = time && isoTime(Date.parse(time));
  // An offset can carry it beyond the year 9999, and the controller would then refuse all of the hook's writes.
  if (inUtc && timestamp.safeParse(inUtc).success) return inUtc;
  try {
    const duration = parseDuration(text, LONGEST_EXPIRY);
    if (duration > 0) return isoTime(now + duration);
  } catch {
    // The message below names both forms.
  }
  throw new UsageError(`expire time or duration ${quote(text)} not valid (use 2030-01-31T12:00:00Z or 24h)`);
}

import { DAY, HOUR, MINUTE } from '../../shared/contract/text/duration.ts';
import { ServiceError, Unsupported } from './service.ts';

const UNITS: Record<string, number> = { minute: MINUTE, hour: HOUR, day: DAY };

/** The milliseconds of a `rate()` expression, which cannot be under a minute. */
export function periodOf(expression: string): number {
  if (/^(at|cron)\(/.test(expression)) throw new Unsupported(`the schedule ${expression}`);
  const [, count, unit = ''] = /^rate\(([1-9]\d*) (minute|hour|day)s?\)$/.exec(expression) ?? [];
  const length = UNITS[unit];
  if (!length) throw new ServiceError('ValidationException', `Invalid Schedule Expression ${expression}.`);
  return Number(count) * length;
}

import type { StatusInfo } from '../../contract/api/schemas/status.ts';
import { counted, isoTime } from '../../contract/text/words.ts';
import type { Model } from '../../records/entities/model.ts';
import { statusInfo } from './unit-status.ts';

/** Also checks the clock, since a controller in trouble may be unable to record that the destroy gave up. */
export function isOverdue({ destruction }: Model, now: number): boolean {
  return destruction !== undefined && (destruction.blockedAt !== undefined || now >= destruction.deadline);
}

/** Juju's status of the model itself, apart from its contents. A list of models passes no `blockers`. */
export function modelStanding(model: Model, troubles: string[], now: number, blockers?: number): StatusInfo {
  if (!model.destruction) {
    return troubles.length > 0
      ? { current: 'error', message: troubles.join('; ') }
      : statusInfo('available', '', model.createdAt);
  }
  const { deadline, removal } = model.destruction;
  const clock = isOverdue(model, now) ? 'the deadline has passed' : `the deadline is ${isoTime(deadline)}`;
  const destroying = (message: string): StatusInfo => statusInfo('destroying', message, removal.since, true);
  if (blockers === undefined) return destroying(clock);
  if (blockers === 0) return destroying(`finishing; ${clock}`);
  const ending = isOverdue(model, now) ? ', and it ends when they clear' : '';
  return destroying(`waiting on ${counted(blockers, 'blocker')}; ${clock}${ending}`);
}

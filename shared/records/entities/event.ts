import type { AuditEvent, Entity, EVENT_TYPES } from '../../contract/api/schemas/removal.ts';
import { isoTime } from '../../contract/text/words.ts';
import type { Change } from '../../kernel/change.ts';
import { Collection, sortableTime } from '../../kernel/store/collection.ts';
import type { Model } from './model.ts';
import { type Removal, sameEntity } from './removal.ts';

/** The audit trail, keyed by time. It is outside the models' partitions, so that events outlive their model. */
export const events = new Collection<AuditEvent>('events');

const SKIPPED_HOOKS_KEPT = 100;

/** The event commits with the change that it describes, so the two cannot disagree. */
export function recordEvent(
  change: Change,
  model: Pick<Model, 'uuid' | 'name'>,
  cause: Pick<Removal, 'user' | 'flags'> | undefined,
  event: { type: (typeof EVENT_TYPES)[number] } & Pick<AuditEvent, 'entity' | 'message' | 'skippedHooks'>,
): void {
  // `change.size` only grows, so it orders the events within one change.
  const id = `${sortableTime(change.now)}-${String(change.size).padStart(3, '0')}-${change.context.newId()}`;
  change.put(events.key(id), {
    ...event,
    skippedHooks: event.skippedHooks?.slice(0, SKIPPED_HOOKS_KEPT),
    time: isoTime(change.now),
    model: model.name,
    modelUuid: model.uuid,
    user: cause?.user ?? 'wisp',
    flags: cause?.flags ?? [],
  });
}

/** Records that a removal's own target is gone. Its children get no event, so that a large removal stays readable. */
export function recordEnd(
  change: Change,
  model: Model,
  removal: Removal,
  entity: Entity,
  message = 'removed',
): void {
  if (sameEntity(removal.target, entity))
    recordEvent(change, model, removal, { type: 'removed', entity, message });
}

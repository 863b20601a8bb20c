import type { AuditEvent, Entity, EVENT_TYPES } from '../../contract/api/schemas/removal.ts';
import { isoTime } from '../../contract/text/words.ts';
import type { Change } from '../../kernel/change.ts';
import { Collection, sortableTime } from '../../kernel/store/collection.ts';
import type { Model } from './model.ts';
import { type Removal, sameEntity } from './removal.ts';

/** In order of time, and apart from any model, so that they outlive it. */
export const events = new Collection<AuditEvent>('events');

const SKIPPED_HOOKS_KEPT = 100;

/** Commits with the change that it describes, so the record cannot disagree with what happened. */
export function recordEvent(
  change: Change,
  model: Pick<Model, 'uuid' | 'name'>,
  cause: Pick<Removal, 'user' | 'flags'> | undefined,
  event: { type: (typeof EVENT_TYPES)[number] } & Pick<AuditEvent, 'entity' | 'message' | 'skippedHooks'>,
): void {
  // The size of a change only grows, so it orders the events of one instant.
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

/** Says how a request ended. What merely went with it is left out, so that a large removal stays readable. */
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

import type { Change } from '../../kernel/change.ts';
import { recordEnd } from '../../records/entities/event.ts';
import type { Model } from '../../records/entities/model.ts';
import { consumers, offers } from '../../records/entities/offer.ts';
import { type Relation, sidesOf } from '../../records/entities/relation.ts';
import { stampKey } from '../../records/entities/relation-data.ts';
import { markPollDue } from '../../records/entities/remote-controller.ts';
import type { Removal } from '../../records/entities/removal.ts';
import { dropReference, type Saas, saases, syncedRevisions } from '../../records/entities/saas.ts';
import { dropConsumer, forgetRelation } from '../offers/consumers.ts';
import type { Step } from './step.ts';

// The steps that remove offers and SAAS.
// A name may have been reused since the plan was made, so deletions check the UUID.

type NamedStep = Step & { uuid: string };

/** Polls read only the SAAS's own record, so a dying model's removal is written there. */
export async function doomSaas(change: Change, model: Model, { id, removal }: Step): Promise<void> {
  const saas = await change.get(saases.key(model.uuid, id));
  if (!saas || saas.removal) return;
  change.put(saases.key(model.uuid, id), { ...saas, removal });
  markPollDue(change, saas.controller);
}

export async function deleteSaas(
  change: Change,
  model: Model,
  { id, uuid, removal }: NamedStep,
): Promise<void> {
  const saas = await change.get(saases.key(model.uuid, id));
  if (saas?.id !== uuid) return;
  change.delete(saases.key(model.uuid, id));
  if (saas.endedAt === undefined) dropReference(change, saas);
  const told = saas.endedAt !== undefined || (await leaveOwnOffer(change, saas, removal));
  const message = told ? 'removed' : 'removed without telling the offering side';
  recordEnd(change, model, removal, { kind: 'saas', id }, message);
}

/**
 * An offer on this same controller is always reachable, so even force removes its consumer.
 * Gives false for any other offer.
 */
async function leaveOwnOffer(change: Change, saas: Saas, removal: Removal): Promise<boolean> {
  if (saas.controllerName !== undefined) return false;
  const model = saas.offer.modelUuid;
  const consumer = await change.get(consumers.key(model, saas.consumer));
  // The consumer's id came from a user, so only a matching token proves that the consumer belongs to this SAAS.
  if (consumer?.tokenHash !== saas.tokenHash) return true;
  await dropConsumer(change, model, consumer, removal);
  change.markDue({ kind: 'removal', model });
  return true;
}

export async function removeConsumer(change: Change, model: Model, { id, removal }: Step): Promise<void> {
  const consumer = await change.get(consumers.key(model.uuid, id));
  if (consumer) await dropConsumer(change, model.uuid, consumer, removal);
}

export async function deleteOffer(
  change: Change,
  model: Model,
  { id, uuid, removal }: NamedStep,
): Promise<void> {
  if ((await change.get(offers.key(model.uuid, id)))?.uuid !== uuid) return;
  change.delete(offers.key(model.uuid, id));
  recordEnd(change, model, removal, { kind: 'offer', id });
}

/** Takes a deleted relation out of its SAAS or its consumer. */
export async function unlink(change: Change, model: string, relation: Relation): Promise<void> {
  const { link } = relation;
  if (!link) return;
  change.delete(stampKey(model, relation, sidesOf(relation).remote));
  if (link.side === 'offering') {
    const consumer = await change.get(consumers.key(model, link.consumer));
    return consumer && forgetRelation(change, model, consumer, link.key);
  }
  change.delete(syncedRevisions.key(model, relation.id));
  const saas = await change.get(saases.key(model, link.saas));
  if (saas?.id !== link.saasId) return;
  change.put(saases.key(model, link.saas), {
    ...saas,
    relations: saas.relations.filter((id) => id !== relation.id),
  });
}

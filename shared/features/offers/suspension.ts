import { WispError } from '../../contract/errors.ts';
import { type Change, transact } from '../../kernel/change.ts';
import type { Context } from '../../kernel/context.ts';
import { readRange } from '../../kernel/store/reading.ts';
import { beingRemoved, type Model, notFound } from '../../records/entities/model.ts';
import { consumers } from '../../records/entities/offer.ts';
import { type Relation, relations } from '../../records/entities/relation.ts';
import { saveRelation } from '../relations/ending.ts';
import { mayConsume } from './access.ts';
import { findConsumption } from './consumers.ts';

// Units on both sides leave a suspended relation as they do a dying one, and enter it again when it is resumed.

const REVOKED = 'offer permission revoked';

export async function suspendRelation(
  change: Change,
  model: Model,
  id: number,
  message: string,
): Promise<void> {
  const { relation } = await requireOffered(change, model, id);
  saveRelation(change, model.uuid, { ...relation, suspended: message });
}

export async function resumeRelation(change: Change, model: Model, id: number): Promise<void> {
  const { relation, consumer } = await requireOffered(change, model, id);
  const found = await findConsumption(change, { model: model.uuid, consumer });
  if (found && !(await mayConsume(change, model, found.offer, found.consumer))) {
    const { user, offer } = found.consumer;
    const hint = `Run "wisp grant ${user} consume ${model.name}.${offer}" first.`;
    throw new WispError('refused', `user "${user}" may no longer consume offer "${offer}"`, hint);
  }
  saveRelation(change, model.uuid, { ...relation, suspended: undefined });
}

/**
 * Suspends a consumer's relations if its user has lost access.
 * As in Juju, granting access again does not resume them.
 */
export function suspendIfRevoked(context: Context, model: string, consumer: string): Promise<void> {
  return transact(context, async (change) => {
    const found = await findConsumption(change, { model, consumer });
    if (!found || (await mayConsume(change, found.model, found.offer, found.consumer))) return;
    const all = await Promise.all(
      Object.values(found.consumer.relations).map((id) => change.get(relations.key(model, id))),
    );
    for (const relation of all) {
      if (relation && relation.suspended === undefined)
        saveRelation(change, model, { ...relation, suspended: REVOKED });
    }
  });
}

/** Suspends at once what each consumer's next poll would suspend anyway. */
export async function suspendRevokedUser(context: Context, model: string, user: string): Promise<void> {
  for (const consumer of await readRange(context.store, consumers.range(model))) {
    if (consumer.user === user) await suspendIfRevoked(context, model, consumer.id);
  }
}

async function requireOffered(
  change: Change,
  model: Model,
  id: number,
): Promise<{ relation: Relation; consumer: string }> {
  const relation = await change.get(relations.key(model.uuid, id));
  if (!relation) throw notFound(model, 'relation', id);
  if (relation.link?.side !== 'offering') {
    const hint = `Only the offering side suspends and resumes. Run "wisp offers -m ${model.name}" to see its relations.`;
    throw new WispError(
      'refused',
      `relation ${id} is not a consumer's relation to an offer of this model`,
      hint,
    );
  }
  if (relation.removal) throw beingRemoved(model, 'relation', id);
  return { relation, consumer: relation.link.consumer };
}

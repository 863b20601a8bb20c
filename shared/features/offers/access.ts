import type { OfferAccess } from '../../contract/api/schemas/offer.ts';
import { WispError } from '../../contract/errors.ts';
import { own } from '../../contract/lists.ts';
import { includesOfferAccess } from '../../contract/values/offer-rules.ts';
import type { Change } from '../../kernel/change.ts';
import { findModel, isRemoved, type Model, models } from '../../records/entities/model.ts';
import { type Consumer, type Offer, offers } from '../../records/entities/offer.ts';
import { type User, users } from '../../records/entities/user.ts';
import { accessTo } from '../models/access.ts';

/** A model's admins administer its offers, and its other users may read them. */
export function accessToOffer(model: Model, offer: Offer, user: User): OfferAccess | undefined {
  const toModel = accessTo(model, user);
  return toModel === 'admin' ? 'admin' : (own(offer.grants, user.name) ?? (toModel && 'read'));
}

/** Checked at every request, since a change to the offer, the model or the user can revoke access. */
export async function mayConsume(
  change: Change,
  model: Model,
  offer: Offer,
  consumer: Consumer,
): Promise<boolean> {
  const user = await change.get(users.key(consumer.user));
  if (!user || user.removedAt !== undefined) return false;
  return includesOfferAccess(accessToOffer(model, offer, user), 'consume');
}

/** A user who may not read the offer is not told that it, or its model, exists. */
export async function requireOffer(
  change: Change,
  user: User,
  named: { model: string; offer: string },
  needed: OfferAccess,
): Promise<{ model: Model; offer: Offer }> {
  const found = await findModel(change.context.store, named.model);
  const model = found && (await change.get(models.key(found.uuid)));
  const offer =
    model && !isRemoved(model) ? await change.get(offers.key(model.uuid, named.offer)) : undefined;
  const held = model && offer && accessToOffer(model, offer, user);
  const url = `${named.model}.${named.offer}`;
  if (!model || !offer || !held) {
    throw new WispError(
      'not-found',
      `offer "${url}" not found`,
      'Run "wisp find-offers" to see what you may consume.',
    );
  }
  if (!includesOfferAccess(held, needed)) {
    throw new WispError(
      'forbidden',
      `it needs ${needed} access to offer "${url}", and user "${user.name}" has ${held}`,
      `Ask an admin of the offer to run "wisp grant ${user.name} ${needed} ${url}".`,
    );
  }
  change.guard(models.key(model.uuid));
  change.guard(offers.key(model.uuid, offer.name));
  return { model, offer };
}

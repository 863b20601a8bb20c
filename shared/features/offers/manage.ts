import type { Parsed } from '../../contract/api/routes/index.ts';
import { OFFER_ACCESS, type OfferAccess } from '../../contract/api/schemas/offer.ts';
import { WispError } from '../../contract/errors.ts';
import { own } from '../../contract/lists.ts';
import { includesOfferAccess, offerable } from '../../contract/values/offer-rules.ts';
import type { Change } from '../../kernel/change.ts';
import { readDescription, requireLiveApplication } from '../../records/entities/application.ts';
import { beingRemoved, type Model, refuseIfDying } from '../../records/entities/model.ts';
import { type Offer, offers } from '../../records/entities/offer.ts';
import { takeNumbers } from '../../records/entities/sequences.ts';
import { requireUser, type User } from '../../records/entities/user.ts';
import { requireOffer } from './access.ts';

export async function addOffer(change: Change, model: Model, request: Parsed<'addOffer'>): Promise<Offer> {
  const { application, name = application } = request;
  refuseIfDying(model);
  await requireLiveApplication(change, model, application);
  const charm = await readDescription(change, model, application);
  const existing = await change.get(offers.key(model.uuid, name));
  if (existing?.removal) throw beingRemoved(model, 'offer', name);
  if (existing && existing.application !== application) {
    const cause = `offer "${name}" already exists, for application "${existing.application}"`;
    throw new WispError('already-exists', cause, 'Give this one another name.');
  }
  // Consumers may be using an existing offer's endpoints, so those stay.
  const names = new Set([
    ...(existing?.endpoints ?? []).map((endpoint) => endpoint.name),
    ...request.endpoints,
  ]);
  const endpoints = [...names].map((endpoint) => offerable(application, charm, endpoint));
  const offer = { uuid: change.context.newId(), name, application, grants: {}, ...existing, endpoints };
  await takeNumbers(change, model.uuid, 'offer');
  change.put(offers.key(model.uuid, name), offer);
  return offer;
}

export async function grantOffer(
  change: Change,
  caller: User,
  request: Parsed<'grantOffer'>,
): Promise<OfferAccess> {
  const { model, offer } = await requireOffer(change, caller, request, 'admin');
  await requireUser(change, request.user);
  const held = own(offer.grants, request.user);
  const access = held && includesOfferAccess(held, request.access) ? held : request.access;
  offer.grants[request.user] = access;
  change.put(offers.key(model.uuid, offer.name), offer);
  return access;
}

export async function revokeOffer(
  change: Change,
  caller: User,
  { user, access, ...named }: Parsed<'revokeOffer'>,
): Promise<{ model: string; access: OfferAccess | undefined }> {
  const { model, offer } = await requireOffer(change, caller, named, 'admin');
  if (!includesOfferAccess(own(offer.grants, user), access)) {
    const hint = `Run "wisp show-offer ${model.name}.${offer.name}" to see who has what.`;
    throw new WispError(
      'refused',
      `user "${user}" was not granted ${access} access to offer "${offer.name}"`,
      hint,
    );
  }
  const below = OFFER_ACCESS[OFFER_ACCESS.indexOf(access) - 1];
  if (below) offer.grants[user] = below;
  else delete offer.grants[user];
  change.put(offers.key(model.uuid, offer.name), offer);
  return { model: model.uuid, access: below };
}

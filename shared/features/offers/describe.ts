import type { Parsed } from '../../contract/api/routes/index.ts';
import type { Page } from '../../contract/api/schemas/common.ts';
import type { OfferConsumer, OfferInfo } from '../../contract/api/schemas/offer.ts';
import { WispError } from '../../contract/errors.ts';
import { counted, isoTime, listed } from '../../contract/text/words.ts';
import type { Context } from '../../kernel/context.ts';
import { readPage, readRange } from '../../kernel/store/reading.ts';
import { findModel, isRemoved, type Model, models } from '../../records/entities/model.ts';
import { type Offer, offers, offerUrl, summarizeOffer } from '../../records/entities/offer.ts';
import { sidesOf } from '../../records/entities/relation.ts';
import type { User } from '../../records/entities/user.ts';
import { offerRemoval, relationRemoval } from '../../records/state/lineage.ts';
import { type Observation, observeModel } from '../../records/state/state.ts';
import { accessTo } from '../models/access.ts';
import { accessToOffer } from './access.ts';

const MODELS_PER_PAGE = 50;

/** A page holds all the offers of some models. */
export async function findOffers(
  context: Context,
  user: User,
  query: Parsed<'findOffers'>,
): Promise<Page<OfferInfo>> {
  const { store } = context;
  const page =
    query.model === undefined
      ? await readPage(store, models.range(), { ...query, limit: Math.min(query.limit, MODELS_PER_PAGE) })
      : { items: [await findModel(store, query.model)], next: undefined };
  const ofModel = async (model: Model | undefined): Promise<OfferInfo[]> => {
    if (!model || isRemoved(model)) return [];
    const readable = (await readRange(store, offers.range(model.uuid))).filter((offer) =>
      accessToOffer(model, offer, user),
    );
    if (readable.length === 0) return [];
    const seen = await observeModel(context, model);
    return readable.map((offer) => describeOffer(seen, offer, user));
  };
  return { items: (await Promise.all(page.items.map(ofModel))).flat(), next: page.next };
}

export function describeOffer(seen: Observation, offer: Offer, user: User): OfferInfo {
  const { state } = seen;
  const summary = summarizeOffer(state.model, offer);
  const access = accessToOffer(state.model, offer, user) ?? 'read';
  const insider = access === 'admin' || accessTo(state.model, user) !== undefined;
  return {
    ...summary,
    url: offerUrl(summary),
    application: offer.application,
    charm: state.applications.get(offer.application)?.charm.name ?? '',
    life: offerRemoval(state, offer) ? 'dying' : 'alive',
    access,
    users: access === 'admin' ? { ...offer.grants, [user.name]: access } : { [user.name]: access },
    consumers: insider ? consumersOf(seen, offer) : undefined,
  };
}

export function consumersOf({ state, now }: Observation, offer: Offer): OfferConsumer[] {
  const own = [...state.consumers.values()].filter((consumer) => consumer.offer === offer.name);
  return own
    .sort((left, right) => left.createdAt - right.createdAt)
    .map(({ id, user, label, relations }) => {
      const presence = state.consumerPresence.get(id);
      const tied = Object.values(relations).flatMap(
        (relation) => state.relations.get(String(relation)) ?? [],
      );
      return {
        ...label,
        id,
        user,
        lastHeard: isoTime(presence?.heardAt),
        stale: (presence?.staleAt ?? Infinity) <= now,
        relations: tied.map((relation) => {
          const { local, remote } = sidesOf(relation);
          const standing = relation.suspended === undefined ? 'joined' : 'suspended';
          return {
            id: relation.id,
            endpoint: local.endpoint,
            remoteApplication: remote.application,
            status: relationRemoval(state, relation) ? 'broken' : standing,
            message: relation.suspended || undefined,
          };
        }),
      };
    });
}

/** Refuses to remove offers that are in use, and names their consumers. */
export function refuseIfConsumed(seen: Observation, what: string, inUse: Offer[]): void {
  const names = inUse
    .flatMap((offer) => consumersOf(seen, offer))
    .filter(({ relations }) => relations.some(({ status }) => status !== 'broken'))
    .map(({ controller, model, saas, user, stale, lastHeard }) => {
      const silence = stale ? `, stale: last heard from ${lastHeard ?? 'never'}` : '';
      return `${controller}:${model}.${saas} (user ${user}${silence})`;
    });
  if (names.length === 0) return;
  throw new WispError(
    'refused',
    `${what} is used by ${counted(names.length, 'consumer')}: ${listed(names, 10)}`,
    'Have them run "wisp remove-saas", or add --force to end their relations from this side.',
  );
}

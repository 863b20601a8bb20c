import type {
  ConsumerLabel,
  OfferAccess,
  OfferEndpoint,
  OfferSummary,
} from '../../contract/api/schemas/offer.ts';
import { ModelCollection } from '../../kernel/store/collection.ts';
import type { Model } from './model.ts';
import type { Removal } from './removal.ts';

export interface Offer {
  uuid: string;
  name: string;
  application: string;
  endpoints: OfferEndpoint[];
  grants: Record<string, OfferAccess>;
  removal?: Removal;
}

/** The offering side's record of one SAAS, which is what a consuming model calls an offer that it uses. */
export interface Consumer {
  id: string;
  offer: string;
  user: string;
  label: ConsumerLabel;
  tokenHash: string;
  createdAt: number;
  /** This model's relation ids, by the consumer's. */
  relations: Record<string, number>;
  /** The consumer's ids of the relations that ended most recently, so that a late request cannot recreate one. */
  ended: number[];
}

export interface ConsumerPresence {
  heardAt?: number;
  staleAt: number;
}

export const offers = new ModelCollection<Offer>('model', 'offer');
export const consumers = new ModelCollection<Consumer>('model', 'offer-consumer');
export const consumerPresences = new ModelCollection<ConsumerPresence>('presence', 'consumer');

export function summarizeOffer(model: Model, { uuid, name, endpoints }: Offer): OfferSummary {
  return { uuid, name, endpoints, model: model.name, modelUuid: model.uuid, owner: model.owner };
}

export function offerUrl({ owner, model, name }: OfferSummary): string {
  return `${owner}/${model}.${name}`;
}

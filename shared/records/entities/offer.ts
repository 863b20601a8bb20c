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

/** One SAAS that consumes an offer, as the offering side knows it. */
export interface Consumer {
  id: string;
  offer: string;
  user: string;
  label: ConsumerLabel;
  tokenHash: string;
  createdAt: number;
  /** This model's relation ids, by the consumer's. */
  relations: Record<string, number>;
  /** The consumer's ids of its latest ended relations, so that a late request cannot make one again. */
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

import type { OfferSummary } from '../../contract/api/schemas/offer.ts';
import type { Change } from '../../kernel/change.ts';
import type { Sealed } from '../../kernel/keys.ts';
import { ModelCollection } from '../../kernel/store/collection.ts';
import { offerUrl } from './offer.ts';
import { referenceKey, referencesChanged } from './remote-controller.ts';
import type { RecordedProblem } from './remote-problem.ts';
import type { Removal } from './removal.ts';

/** An offer that a model consumes. It shares the namespace of applications. */
export interface Saas {
  /** Tells it from an earlier or later one of the same name. */
  id: string;
  name: string;
  controller: string;
  /** Absent when the offer is on this same controller. */
  controllerName?: string | undefined;
  offer: OfferSummary;
  /** Who it is to the offering side, and its token there. */
  consumer: string;
  token: Sealed;
  tokenHash: string;
  relations: number[];
  /** The offered application's, as last heard. */
  status: { current: string; message: string; since: number };
  problem?: RecordedProblem | undefined;
  /** Set once the offering side no longer has this consumer. Nothing is polled for it from then on. */
  endedAt?: number;
  removal?: Removal;
}

/** "proxy" sorts before "relation", as a parent must. */
export const saases = new ModelCollection<Saas>('model', 'proxy');

/** The revisions of both sides' data at the last whole exchange of a relation. */
export const syncedRevisions = new ModelCollection<{ ours: string; theirs: string }>('data', 'sync');

export function saasUrl({ controllerName, offer }: Saas): string {
  return controllerName ? `${controllerName}:${offerUrl(offer)}` : offerUrl(offer);
}

export function dropReference(change: Change, saas: Saas): void {
  change.delete(referenceKey(saas.controller, saas.id));
  referencesChanged(change, saas.controller);
}

export const TERMINATED = 'the offer has been removed';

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
  /** Tells this SAAS from an earlier or later one of the same name. */
  id: string;
  name: string;
  controller: string;
  /** Absent when the offer is on this same controller. */
  controllerName?: string | undefined;
  offer: OfferSummary;
  /** The id by which the offering side knows this SAAS. `token` authenticates it there. */
  consumer: string;
  token: Sealed;
  tokenHash: string;
  relations: number[];
  /** The offered application's status, as last polled. */
  status: { current: string; message: string; since: number };
  problem?: RecordedProblem | undefined;
  /** Set once the offering side no longer has this consumer. The SAAS is not polled after that. */
  endedAt?: number;
  removal?: Removal;
}

/** The prefix "proxy" sorts before "relation", because a query must read a parent before its children. */
export const saases = new ModelCollection<Saas>('model', 'proxy');

/** By relation id: the revisions of both sides' data at the last complete exchange. */
export const syncedRevisions = new ModelCollection<{ ours: string; theirs: string }>('data', 'sync');

/** The message of a SAAS that the offering side has ended. */
export const TERMINATED = 'the offer has been removed';

export function saasUrl({ controllerName, offer }: Saas): string {
  return controllerName ? `${controllerName}:${offerUrl(offer)}` : offerUrl(offer);
}

export function dropReference(change: Change, saas: Saas): void {
  change.delete(referenceKey(saas.controller, saas.id));
  referencesChanged(change, saas.controller);
}

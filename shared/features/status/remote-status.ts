import type { OfferEndpoint } from '../../contract/api/schemas/offer.ts';
import type { OfferStatus, SaasStatus, StatusInfo } from '../../contract/api/schemas/status.ts';
import { groupBy } from '../../contract/lists.ts';
import { charmUrl } from '../../records/entities/application.ts';
import type { Offer } from '../../records/entities/offer.ts';
import { sidesOf } from '../../records/entities/relation.ts';
import { type Saas, saasUrl, TERMINATED } from '../../records/entities/saas.ts';
import { offerRemoval, saasRemoval } from '../../records/state/lineage.ts';
import type { ModelState, Observation } from '../../records/state/state.ts';
import { consumersOf } from '../offers/describe.ts';
import { statusInfo } from './unit-status.ts';

export function saasStatus(state: ModelState, saas: Saas): SaasStatus {
  const dying = saasRemoval(state, saas) !== undefined;
  const sides = saas.relations.flatMap((id) => state.relations.get(String(id)) ?? []).map(sidesOf);
  const related = [...groupBy(sides, ({ remote }) => remote.endpoint)].map(([endpoint, ofEndpoint]) => [
    endpoint,
    ofEndpoint.map(({ local }) => local.application),
  ]);
  return {
    url: saasUrl(saas),
    'offer-uuid': saas.offer.uuid,
    endpoints: byName(saas.offer.endpoints),
    life: dying ? 'dying' : undefined,
    'application-status': healthOf(saas, dying),
    relations: sides.length > 0 ? Object.fromEntries(related) : undefined,
  };
}

function healthOf({ endedAt, problem, status }: Saas, dying: boolean): StatusInfo {
  if (endedAt !== undefined) return statusInfo('terminated', dying ? '' : TERMINATED, endedAt, dying);
  if (problem) return statusInfo('error', problem.message, problem.since, dying);
  return statusInfo(status.current, status.message, status.since, dying);
}

export function offerStatus(seen: Observation, offer: Offer): OfferStatus {
  const { state } = seen;
  const all = consumersOf(seen, offer);
  const fresh = all.filter(({ stale }) => !stale);
  const charm = state.applications.get(offer.application)?.charm;
  return {
    application: offer.application,
    charm: charm ? charmUrl(charm) : '',
    life: offerRemoval(state, offer) ? 'dying' : undefined,
    'total-connected-count': all.flatMap(({ relations }) => relations).length,
    'active-connected-count': fresh
      .flatMap(({ relations }) => relations)
      .filter(({ status }) => status === 'joined').length,
    'stale-consumer-count': all.length - fresh.length || undefined,
    endpoints: byName(offer.endpoints),
  };
}

function byName(endpoints: OfferEndpoint[]): SaasStatus['endpoints'] {
  return Object.fromEntries(endpoints.map(({ name, ...rest }) => [name, rest]));
}

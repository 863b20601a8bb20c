// Rules about offers. The controller enforces them, and a client may check them before it asks.
import type { CharmDescription } from '../api/schemas/charm.ts';
import { OFFER_ACCESS, type OfferAccess, type OfferEndpoint } from '../api/schemas/offer.ts';
import { WispError } from '../errors.ts';
import { listed } from '../text/words.ts';

export function includesOfferAccess(held: OfferAccess | undefined, needed: OfferAccess): boolean {
  return held !== undefined && OFFER_ACCESS.indexOf(held) >= OFFER_ACCESS.indexOf(needed);
}

export function offerable(application: string, charm: CharmDescription, name: string): OfferEndpoint {
  const candidates = charm.endpoints.flatMap(({ role, scope, ...rest }) =>
    role === 'peer' || scope === 'container' ? [] : [{ name: rest.name, interface: rest.interface, role }],
  );
  const endpoint = candidates.find((candidate) => candidate.name === name);
  if (endpoint) return endpoint;
  const cause = charm.endpoints.some((declared) => declared.name === name)
    ? `${application}:${name} is a peer or container-scoped endpoint`
    : `application "${application}" has no endpoint "${name}"`;
  const names = candidates.map((candidate) => candidate.name);
  throw new WispError('invalid-request', cause, `It can offer ${listed(names, 20) || 'nothing'}.`);
}

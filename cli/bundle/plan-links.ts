// SAAS, offers and relations.
import { own } from '../../shared/contract/lists.ts';
import { counted } from '../../shared/contract/text/words.ts';
import { endName, pairEndpoints, type Side, splitReference } from '../../shared/contract/values/endpoints.ts';
import { includesOfferAccess, offerable } from '../../shared/contract/values/offer-rules.ts';
import { formatOfferUrl } from '../offer/url.ts';
import type { Bundle, BundleOffer } from './bundle.ts';
import type { Facts, ModelView } from './facts.ts';
import type { Findings, Located } from './findings.ts';
import type { Step } from './step.ts';

export function planSaas(bundle: Bundle, { model, offers }: Facts, findings: Findings): Step[] {
  return [...bundle.saas].flatMap(([saas, { value: url, at }]): Step[] => {
    const current = own(model.saas, saas);
    const offer = offers.get(saas);
    if (own(model.applications, saas)) findings.fault(at, 'the model has an application of this name');
    else if (current?.life === 'dying') findings.fault(at, 'the SAAS is still being removed');
    else if (url && (!current || current.terminated))
      return [{ kind: 'consume', saas, url: formatOfferUrl(url) }];
    else if (current && offer && offer.uuid !== current.offerUuid) {
      findings.fault(at, `the model already has a SAAS of this name, for ${current.url}`);
    }
    return [];
  });
}

export function planOffers(bundle: Bundle, facts: Facts, findings: Findings): Step[] {
  const owners = new Map(
    Object.entries(facts.model.offers).map(([name, offer]) => [name, offer.application]),
  );
  return [...bundle.applications].flatMap(([application, { offers }]) =>
    [...offers].flatMap(([name, offer]) => {
      const owner = owners.get(name) ?? application;
      owners.set(name, owner);
      if (owner !== application) findings.fault(offer.at, `application "${owner}" has an offer of this name`);
      return planOffer(application, name, offer, facts, findings);
    }),
  );
}

function planOffer(
  application: string,
  offer: string,
  { at, endpoints, acl }: BundleOffer,
  { model, charms, users }: Facts,
  findings: Findings,
): Step[] {
  const charm = charms.get(application)?.description;
  const current = own(model.offers, offer);
  if (current?.life === 'dying') findings.fault(at, 'the offer is still being removed');
  for (const endpoint of endpoints) {
    if (charm) findings.attempt(endpoint.at, () => offerable(application, charm, endpoint.value));
  }
  const names = endpoints.map(({ value }) => value);
  const isOffered = names.every((name) => current?.endpoints.includes(name));
  const steps: Step[] = isOffered ? [] : [{ kind: 'offer', offer, application, endpoints: names }];
  for (const [user, access] of acl) {
    if (user === EVERYONE) {
      findings.warn(access.at, 'Wisp has no external users, so this is ignored');
    } else if (users && !users.includes(user)) {
      findings.fault(access.at, `there is no user "${user}"; add one with "wisp add-user ${user}"`);
    } else if (!includesOfferAccess(own(own(model.grants, offer) ?? {}, user), access.value)) {
      steps.push({ kind: 'grant', offer, user, access: access.value });
    }
  }
  return steps;
}

/** Juju writes this user into every offer that it exports. */
const EVERYONE = 'everyone@external';

export function planRelations(bundle: Bundle, facts: Facts, findings: Findings): Step[] {
  const existing = standingRelations(facts.model);
  const uses = existing.flatMap(({ requirer, provider }) => [requirer, provider]);
  return resolveRelations(bundle, facts, findings).flatMap(({ value: endpoints, at }): Step[] => {
    const [requirer, provider] = endpoints;
    const current = existing.find((other) => other.requirer === requirer && other.provider === provider);
    if (current?.life === 'dying') findings.fault(at, 'the relation is still being removed');
    if (current) return [];
    uses.push(...endpoints);
    for (const end of endpoints) {
      const { application, endpoint } = splitReference(end);
      const declared = facts.charms.get(application)?.description.endpoints;
      const limit = declared?.find(({ name }) => name === endpoint)?.limit;
      if (limit !== undefined && uses.filter((use) => use === end).length > limit) {
        findings.fault(at, `${end} takes at most ${counted(limit, 'relation')}`);
      }
    }
    return [{ kind: 'integrate', endpoints }];
  });
}

/** A terminated SAAS is replaced by one that has none of its relations. */
function standingRelations({ relations, saas }: ModelView): ModelView['relations'] {
  const isTerminated = (end: string): boolean =>
    own(saas, splitReference(end).application)?.terminated === true;
  return relations.filter(({ requirer, provider }) => !isTerminated(requirer) && !isTerminated(provider));
}

/** Gives each relation with both endpoints named, the requirer's first. */
export function resolveRelations(
  bundle: Bundle,
  { charms, offers }: Facts,
  findings: Findings,
): Located<[string, string]>[] {
  const seen = new Set<string>();
  return bundle.relations.flatMap(({ value: references, at }) => {
    const [left, right] = references.map((reference): Side | undefined => {
      const named = splitReference(reference);
      const { application } = named;
      if (!bundle.applications.has(application) && !bundle.saas.has(application)) {
        return findings.fault(at, `"${application}" is not an application or a SAAS of the bundle`);
      }
      const charm = charms.get(application)?.description;
      const endpoints = offers
        .get(application)
        ?.endpoints.map((each) => ({ ...each, scope: 'global' as const }));
      if (charm) return { ...named, charm };
      return endpoints && { ...named, charm: { endpoints, subordinate: false }, remote: true };
    });
    if (left?.remote && right?.remote) findings.fault(at, 'both sides are SAAS');
    const pairing = left && right && findings.attempt(at, () => pairEndpoints(left, right));
    if (!pairing) return [];
    const value: [string, string] = [endName(pairing.requirer), endName(pairing.provider)];
    const name = value.join(' ');
    if (seen.has(name)) return findings.fault(at, `relation "${name}" is given twice`) ?? [];
    seen.add(name);
    return { value, at };
  });
}

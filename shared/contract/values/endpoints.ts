import type { CharmDescription, CharmEndpoint } from '../api/schemas/charm.ts';
import { WispError } from '../errors.ts';
import { listed } from '../text/words.ts';

/** One argument of `integrate`, with the charm of its application. */
export interface Side {
  application: string;
  endpoint: string | undefined;
  charm: Pick<CharmDescription, 'endpoints' | 'subordinate'>;
  /** A SAAS has only the endpoints that were offered. */
  remote?: boolean;
}

export interface Pairing {
  interface: string;
  scope: CharmEndpoint['scope'];
  /** A peer relation has the same end twice. */
  provider: RelationEnd;
  requirer: RelationEnd;
}
type Candidate = CharmEndpoint & { end: RelationEnd };

const JUJU_INFO: CharmEndpoint = {
  name: 'juju-info',
  role: 'provider',
  interface: 'juju-info',
  scope: 'global',
};

export function splitReference(reference: string): { application: string; endpoint: string | undefined } {
  const [application = '', endpoint] = reference.split(':');
  return { application, endpoint };
}

/** Finds the one way in which two applications fit together. */
export function pairEndpoints(left: Side, right: Side): Pairing {
  if (left.application === right.application) {
    const hint = 'Its units share a peer relation already, if the charm declares one.';
    throw new WispError('invalid-request', `"${left.application}" cannot be related to itself`, hint);
  }
  const [ours, theirs] = [candidatesOf(left), candidatesOf(right)];
  const matching = ours.flatMap((one) => theirs.flatMap((other) => pair(one, other) ?? []));
  const possible = matching.filter(
    ({ scope, provider, requirer }) =>
      scope === 'global' || ((provider.subordinate || requirer.subordinate) && !left.remote && !right.remote),
  );
  const declared = possible.filter(({ provider }) => !provider.implicit);
  const [only, ...others] = declared.length > 0 ? declared : possible;
  if (only && others.length === 0) return only;
  if (only) {
    const choices = [only, ...others].map((pairing) => `"${relationName(pairing)}"`);
    const cause = `"${left.application}" and "${right.application}" can be related in ${choices.length} ways, so this is ambiguous`;
    throw new WispError('invalid-request', cause, `Name the endpoints: ${listed(choices, 10)}.`);
  }
  if (matching.length > 0) {
    throw new WispError(
      'invalid-request',
      'a container-scoped relation needs a subordinate and a principal in one model',
    );
  }
  throw new WispError(
    'invalid-request',
    `no endpoints of "${left.application}" and "${right.application}" match`,
    `One must provide an interface that the other requires. ${summarize(left, ours)} ${summarize(right, theirs)}`,
  );
}

function pair(one: Candidate, other: Candidate): Pairing | undefined {
  const [provider, requirer] = one.role === 'provider' ? [one, other] : [other, one];
  if (provider.role !== 'provider' || requirer.role !== 'requirer' || one.interface !== other.interface)
    return;
  const scope = one.scope === 'container' ? one.scope : other.scope;
  return { interface: one.interface, scope, provider: provider.end, requirer: requirer.end };
}

function candidatesOf({ application, endpoint, charm, remote }: Side): Candidate[] {
  const all = [...charm.endpoints, ...(remote ? [] : [JUJU_INFO])].map((declared): Candidate => {
    const end = {
      application,
      endpoint: declared.name,
      role: declared.role,
      subordinate: charm.subordinate,
      remote,
    };
    return { ...declared, end: declared === JUJU_INFO ? { ...end, implicit: true } : end };
  });
  const named = all.filter(({ name }) => endpoint === undefined || name === endpoint);
  if (named.length > 0) return named;
  const hint = `It has ${listed([...new Set(all.map(({ name }) => name))], 20)}.`;
  throw new WispError('invalid-request', `application "${application}" has no endpoint "${endpoint}"`, hint);
}

const VERBS = { provider: 'provides', requirer: 'requires', peer: 'is a peer endpoint of' };

function summarize({ application }: Side, candidates: Candidate[]): string {
  const shown = candidates.filter(({ end }) => !end.implicit || candidates.length === 1);
  const parts = shown.map(
    (each) => `${endName(each.end)} ${VERBS[each.role]} ${JSON.stringify(each.interface)}`,
  );
  return parts.length > 0 ? `${listed(parts, 10)}.` : `${application} has no endpoints.`;
}

/**
 * One side of a relation. It has all that hooks need to know of its application, which may be forced away before the
 * relation ends.
 */
export interface RelationEnd {
  application: string;
  endpoint: string;
  role: CharmEndpoint['role'];
  subordinate: boolean;
  /** Set for the `juju-info` endpoint that every application provides without declaring it. */
  implicit?: boolean;
  /** Set if the application is in another model, so that its relation data here is a copy. */
  remote?: boolean;
}

export function endName({ application, endpoint }: RelationEnd): string {
  return `${application}:${endpoint}`;
}

export function isPeer(relation: Pairing): boolean {
  return relation.provider.role === 'peer';
}

export function relationName(relation: Pairing): string {
  const { provider, requirer } = relation;
  return isPeer(relation) ? endName(provider) : `${endName(requirer)} ${endName(provider)}`;
}

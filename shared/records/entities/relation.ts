import type { RelationStatus } from '../../contract/api/schemas/status.ts';
import { applicationOf } from '../../contract/names.ts';
import { endName, isPeer, type Pairing, type RelationEnd } from '../../contract/values/endpoints.ts';
import { ModelCollection } from '../../kernel/store/collection.ts';
import type { Removal } from './removal.ts';

export interface ConsumingLink {
  side: 'consuming';
  saas: string;
  saasId: string;
  /** The controller whose poll carries this relation's changes. */
  poller: string;
  /** The subnets that its units' traffic comes from, when that is not their own addresses. */
  via?: string[] | undefined;
  /** Whether the offering side has accepted the relation, and why not if it has refused. */
  joined?: boolean;
  refusal?: string | undefined;
  /** Whether the offering side knows that it is ending. */
  told?: boolean;
}

export interface OfferingLink {
  side: 'offering';
  consumer: string;
  /** The consumer's id for the relation. */
  key: number;
  /** Set when the consumer is on this same controller, and so can be told of a change at once. */
  poller?: string | undefined;
}

export interface Relation extends Pairing {
  id: number;

  /** Only a relation across models has a link, or can be suspended, with a message that may be empty. */
  link?: ConsumingLink | OfferingLink | undefined;
  suspended?: string | undefined;
  removal?: Removal;
}

export const relations = new ModelCollection<Relation>('model', 'relation');

export function describeRelation(relation: Relation, dying: boolean): RelationStatus {
  const scoped = relation.scope === 'container' ? 'subordinate' : 'regular';
  return {
    id: relation.id,
    provider: endName(relation.provider),
    requirer: endName(relation.requirer),
    interface: relation.interface,
    type: isPeer(relation) ? 'peer' : scoped,
    life: dying ? 'dying' : 'alive',
    ...(!dying && standingOf(relation)),
  };
}

function standingOf({ link, suspended }: Relation): Pick<RelationStatus, 'status' | 'message'> {
  if (suspended !== undefined) return { status: 'suspended', message: suspended || undefined };
  if (link?.side !== 'consuming') return {};
  if (link.refusal) return { status: 'error', message: link.refusal };
  return link.joined ? {} : { status: 'joining' };
}

export function declaredEgress({ link }: Relation): string[] | undefined {
  return link?.side === 'consuming' ? link.via : undefined;
}

export function endsFor(
  { provider, requirer }: Relation,
  unit: string,
): { own: RelationEnd; remote: RelationEnd } {
  return provider.application === applicationOf(unit) && !provider.remote
    ? { own: provider, remote: requirer }
    : { own: requirer, remote: provider };
}

export function sidesOf({ provider, requirer }: Relation): { local: RelationEnd; remote: RelationEnd } {
  return provider.remote ? { local: requirer, remote: provider } : { local: provider, remote: requirer };
}

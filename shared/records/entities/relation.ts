import type { RelationStatus } from '../../contract/api/schemas/status.ts';
import { applicationOf } from '../../contract/names.ts';
import { endName, isPeer, type Pairing, type RelationEnd } from '../../contract/values/endpoints.ts';
import { ModelCollection } from '../../kernel/store/collection.ts';
import type { Removal } from './removal.ts';

export interface Relation extends Pairing {
  id: number;

  /** Only a relation across models has a link. */
  link?: ConsumingLink | OfferingLink | undefined;
  /** Set while a relation across models is suspended. The value is the message, which may be empty. */
  suspended?: string | undefined;
  removal?: Removal;
}

/** The consuming side's state for a relation across models. */
export interface ConsumingLink {
  side: 'consuming';
  saas: string;
  saasId: string;
  /** The UUID of the offering controller. Polls of that controller carry this relation's changes. */
  poller: string;
  /** The egress subnets of this side's units, if their traffic does not come from their own addresses. */
  via?: string[] | undefined;
  /** Whether the offering side has accepted the relation, and why not if it has refused. */
  joined?: boolean;
  refusal?: string | undefined;
  /** Whether the offering side knows that the relation is ending. */
  told?: boolean;
}

/** The offering side's state for a relation across models. */
interface OfferingLink {
  side: 'offering';
  consumer: string;
  /** The consumer's id for the relation. */
  key: number;
  /** This controller's own UUID, if the consumer is on it too. A change can then trigger the consumer's poll at once. */
  poller?: string | undefined;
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

import { groupBy } from '../../contract/lists.ts';
import { type Relation, sidesOf } from '../../records/entities/relation.ts';
import { isForced, type Removal, strongest } from '../../records/entities/removal.ts';
import type { Saas } from '../../records/entities/saas.ts';
import { offerRemoval, saasRemoval } from '../../records/state/lineage.ts';
import { saasOf } from '../../records/state/lookups.ts';
import type { ModelState } from '../../records/state/state.ts';
import type { Step } from './step.ts';

/**
 * The steps that remove offers and SAAS. An offer never waits for its consumers.
 * A SAAS tells the offering side first, unless forced.
 */
export function remoteSteps(state: ModelState, now: number): Step[] {
  const consumersOf = groupBy(state.consumers.values(), ({ offer }) => offer);
  const ofOffers = [...state.offers.values()].flatMap((offer): Step[] => {
    const removal = offerRemoval(state, offer);
    if (!removal) return [];
    const dropping = (consumersOf.get(offer.name) ?? []).map(
      ({ id }): Step => ({ action: 'drop-consumer', id, removal }),
    );
    return [...dropping, { action: 'delete-offer', id: offer.name, uuid: offer.uuid, removal }];
  });
  const ofSaas = [...state.saas.values()].flatMap((saas): Step[] => {
    const removal = saasRemoval(state, saas);
    if (!removal) return [];
    if (!saas.removal) return [{ action: 'doom-saas', id: saas.name, removal }];
    const free = !mustTell(saas, removal, now) && isFreeOfRelations(state, saas.relations, removal, now);
    return free ? [{ action: 'delete-saas', id: saas.name, uuid: saas.id, removal }] : [];
  });
  return [...ofOffers, ...ofSaas];
}

/** A forced removal waits only until its relations are recorded as dying. Any other waits until they are gone. */
export function isFreeOfRelations(state: ModelState, ids: number[], removal: Removal, now: number): boolean {
  const remaining = ids.flatMap((id) => state.relations.get(String(id)) ?? []);
  return isForced(removal, now) ? remaining.every((relation) => relation.removal) : remaining.length === 0;
}

/**
 * Whether removal waits to tell the offering side.
 * A forced one waits only during its grace, and only if that side answers.
 */
export function mustTell(saas: Saas, removal: Removal | undefined, now: number): boolean {
  if (saas.endedAt !== undefined) return false;
  return removal?.forceAt === undefined || (removal.forceAt > now && !saas.problem);
}

/** The SAAS whose offering side has still to hear that this relation is ending, if any. */
export function untoldSaas(state: ModelState, relation: Relation, now: number): Saas | undefined {
  const saas = saasOf(state, relation);
  if (!saas || (relation.link?.side === 'consuming' && relation.link.told)) return undefined;
  // The relation's application was removed by force.
  // A poll ends the relation on the offering side once that answers again.
  const application = state.applications.get(sidesOf(relation).local.application);
  if (!application?.relations.includes(relation.id)) return undefined;
  return mustTell(saas, strongest(relation.removal, saasRemoval(state, saas)), now) ? saas : undefined;
}

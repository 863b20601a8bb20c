import { WispError } from '../../contract/errors.ts';
import type { Change } from '../../kernel/change.ts';
import { consumers } from '../../records/entities/offer.ts';
import { type Relation, relations } from '../../records/entities/relation.ts';
import { saases } from '../../records/entities/saas.ts';
import type { Unit } from '../../records/entities/unit.ts';

/** The UUID of the model that holds the other side of a relation. */
export async function readRelationModel(
  change: Change,
  model: string,
  unit: Unit,
  relationId: number,
): Promise<string> {
  const relation = unit.relations[relationId] && (await change.get(relations.key(model, relationId)));
  const uuid = relation && (await modelAcross(change, model, relation));
  if (!uuid) throw new WispError('not-found', 'relation not found');
  return uuid;
}

export async function modelAcross(
  change: Change,
  model: string,
  { link }: Relation,
): Promise<string | undefined> {
  if (!link) return model;
  if (link.side === 'offering')
    return (await change.get(consumers.key(model, link.consumer)))?.label.modelUuid;
  const saas = await change.get(saases.key(model, link.saas));
  return saas?.id === link.saasId ? saas.offer.modelUuid : undefined;
}

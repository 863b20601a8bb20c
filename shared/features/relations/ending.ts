import type { Change } from '../../kernel/change.ts';
import { type Relation, relations } from '../../records/entities/relation.ts';
import { markPollDue } from '../../records/entities/remote-controller.ts';
import { graceful, type Removal } from '../../records/entities/removal.ts';

/** Starts a relation's removal because of another. It inherits no force, so the units that stay run their hooks. */
export async function doomRelation(
  change: Change,
  model: string,
  id: number | string,
  cause: Removal,
): Promise<void> {
  const relation = await change.get(relations.key(model, id));
  if (relation && !relation.removal) saveRelation(change, model, { ...relation, removal: graceful(cause) });
}

/** Saves a relation and, if it crosses models, marks a poll as due, so that the other side hears at once. */
export function saveRelation(change: Change, model: string, relation: Relation): void {
  change.put(relations.key(model, relation.id), relation);
  markPollDue(change, relation.link?.poller);
}

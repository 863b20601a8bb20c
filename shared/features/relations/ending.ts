import type { Change } from '../../kernel/change.ts';
import { type Relation, relations } from '../../records/entities/relation.ts';
import { markPollDue } from '../../records/entities/remote-controller.ts';
import { graceful, type Removal } from '../../records/entities/removal.ts';

/** Ends a relation because of something else. Force does not pass to it: the units that stay keep their hooks. */
export async function doomRelation(
  change: Change,
  model: string,
  id: number | string,
  cause: Removal,
): Promise<void> {
  const relation = await change.get(relations.key(model, id));
  if (relation && !relation.removal) saveRelation(change, model, { ...relation, removal: graceful(cause) });
}

/** For a change that the other side of a relation across models should hear of at once. */
export function saveRelation(change: Change, model: string, relation: Relation): void {
  change.put(relations.key(model, relation.id), relation);
  markPollDue(change, relation.link?.poller);
}

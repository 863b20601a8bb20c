import type { RelationData } from '../../contract/api/schemas/hook.ts';
import type { RelationEnd } from '../../contract/values/endpoints.ts';
import { type Key, ModelCollection } from '../../kernel/store/collection.ts';
import type { Relation } from './relation.ts';

/** One unit's or one application's data in a relation. It stays readable for as long as the relation exists. */
export interface Bag {
  owner: string;
  data: RelationData;
  /** Grows only when the data or the membership changes. */
  version: number;
  /** Whether a unit's counterparts should see it as present. Never true of an application. */
  member: boolean;
  /** The unit's machine, which tells the unit from a later one of the same name. */
  machine?: string;
}

export type Versions = Record<string, number>;

export const bags = new ModelCollection<Bag>('data', 'bag');

/**
 * One stamp per application, rewritten shortly after any of its bags changes, so that a poll reads one item however
 * many units there are. The worker writes it, because hooks that all wrote one item would conflict.
 */
export const stamps = new ModelCollection<{ at: number }>('data', 'stamp');

/**
 * For a large relation, the bag versions that a unit has seen. An entry counts only while the unit's record lists
 * that counterpart in `filed` and has no later version in `seen`. The pages are deleted with their relation.
 */
export const seenPages = new ModelCollection<Versions>('data', 'seen');

export function bagKey(model: string, relation: number, owner: string): Key<Bag> {
  return bags.key(model, `${relation}#${owner}`);
}

/** A remote end has no application in this model, so its stamp is keyed by the relation. */
export function stampKey(model: string, relation: Relation, end: RelationEnd): Key<{ at: number }> {
  return stamps.key(model, end.remote ? `#${relation.id}` : end.application);
}

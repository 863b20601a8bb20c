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
  /** Tells its unit from a later one of the same name. */
  machine?: string;
}

export const bags = new ModelCollection<Bag>('data', 'bag');

/**
 * Rewritten shortly after any bag of an application changes, so that a poll reads one item however many
 * units there are. It is written by work of its own, because hooks that shared it would conflict.
 */
export const stamps = new ModelCollection<{ at: number }>('data', 'stamp');

export function bagKey(model: string, relation: number, owner: string): Key<Bag> {
  return bags.key(model, `${relation}#${owner}`);
}

/** A remote end has no application here, so each of its relations has a stamp of its own. */
export function stampKey(model: string, relation: Relation, end: RelationEnd): Key<{ at: number }> {
  return stamps.key(model, end.remote ? `#${relation.id}` : end.application);
}

export type Versions = Record<string, number>;

/** An entry counts only while the unit's record lists it as filed, and has no later one. They go with their relation. */
export const seenPages = new ModelCollection<Versions>('data', 'seen');

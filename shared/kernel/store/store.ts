export interface ItemKey {
  pk: string;
  sk: string;
}

/** A record as it is stored. Every write gives it a new, random `version`. */
export interface Item extends ItemKey {
  format: number;
  version: string;
  json: string;
}

/** What must be stored at a key for a write to go ahead. */
export type Expectation = { version: string } | 'absent' | 'present' | 'anything';

export type Write =
  | { action: 'put'; key: ItemKey; item: Item; expect: Expectation }
  | { action: 'delete'; key: ItemKey; expect: Expectation }
  | { action: 'check'; key: ItemKey; expect: Exclude<Expectation, 'anything'> };

export interface ItemQuery {
  pk: string;
  prefix: string;
  /** Start after this sort key, which need not exist. */
  after?: string | undefined;
  limit?: number | undefined;
  descending?: boolean | undefined;
}

export interface ItemPage {
  items: Item[];
  /** Present while more may follow. */
  next?: string | undefined;
}

export const MAX_WRITES = 100;

/** Every read is strongly consistent, but several items are never read as one snapshot. */
export interface Store {
  /** Gives the items that exist, in any order. */
  get(keys: ItemKey[]): Promise<Item[]>;
  query(query: ItemQuery): Promise<ItemPage>;
  /** Applies all of the writes or none. Throws `ConflictError` if another writer caused it to fail. */
  write(writes: Write[]): Promise<void>;
  /** Deletes without conditions and without atomicity. */
  erase(keys: ItemKey[]): Promise<void>;
}

/** Another writer came first. Read again and decide again. */
export class ConflictError extends Error {
  override readonly name = 'ConflictError';
}

export function keyText({ pk, sk }: ItemKey): string {
  return `${pk}\n${sk}`;
}

import { decode, type Key, type Range } from './collection.ts';
import type { Item, Store } from './store.ts';

// Reads outside a transaction: for replies, and for decisions that a transaction checks again before it acts.

export async function readOne<Value>(store: Store, key: Key<Value>): Promise<Value | undefined> {
  const [item] = await store.get([key]);
  return item && decode<Value>(item);
}

export async function* pagesOf(store: Store, { pk, prefix }: Range<unknown>): AsyncGenerator<Item[]> {
  let after: string | undefined;
  do {
    const page = await store.query({ pk, prefix, after });
    yield page.items;
    after = page.next;
  } while (after !== undefined);
}

export async function readItems(store: Store, range: Range<unknown>): Promise<Item[]> {
  const pages: Item[][] = [];
  for await (const items of pagesOf(store, range)) pages.push(items);
  return pages.flat();
}

export async function readRange<Value>(store: Store, range: Range<Value>): Promise<Value[]> {
  return (await readItems(store, range)).map((item) => decode<Value>(item));
}

export interface PageRequest {
  cursor?: string | undefined;
  limit: number;
}

/** A cursor is the part of a sort key after the prefix, so no cursor can lead outside the range. */
export async function readPage<Value>(
  store: Store,
  { pk, prefix }: Range<Value>,
  { cursor, limit }: PageRequest,
  descending = false,
): Promise<{ items: Value[]; next: string | undefined }> {
  const page = await store.query({
    pk,
    prefix,
    after: cursor ? prefix + cursor : undefined,
    limit,
    descending,
  });
  return { items: page.items.map((item) => decode<Value>(item)), next: page.next?.slice(prefix.length) };
}

const ERASE_BATCH = 2000;

/** Deletes one batch from a range, and says whether the range is now empty. */
export async function eraseBatch(store: Store, { pk, prefix }: Range<unknown>): Promise<boolean> {
  const page = await store.query({ pk, prefix, limit: ERASE_BATCH });
  await store.erase(page.items);
  return page.next === undefined;
}

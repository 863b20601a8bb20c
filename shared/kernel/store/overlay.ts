import { readItems } from './reading.ts';
import {
  type Item,
  type ItemKey,
  type ItemPage,
  type ItemQuery,
  keyText,
  type Store,
  type Write,
} from './store.ts';

/**
 * A store for one request, which reads from `base` and keeps its own writes in memory, so that changes can build on
 * each other and leave no trace. Each key is read from `base` only once, so nothing ever conflicts.
 */
export class Overlay implements Store {
  readonly #base: Store;
  readonly #check: (writes: Write[]) => void;
  /** Undefined for a key that is known to be absent. */
  readonly #items = new Map<string, Item | undefined>();
  readonly #loadedRanges = new Set<string>();

  /** `check` throws for a commit that the base would refuse. */
  constructor(base: Store, check: (writes: Write[]) => void) {
    this.#base = base;
    this.#check = check;
  }

  async get(keys: ItemKey[]): Promise<Item[]> {
    const unread = keys.filter((key) => !this.#items.has(keyText(key)));
    for (const item of unread.length > 0 ? await this.#base.get(unread) : []) this.#remember(item, item);
    for (const key of unread) this.#remember(key, undefined);
    return keys.flatMap((key) => this.#items.get(keyText(key)) ?? []);
  }

  async query({ pk, prefix, after, limit = Infinity, descending }: ItemQuery): Promise<ItemPage> {
    const range = keyText({ pk, sk: prefix });
    if (!this.#loadedRanges.has(range)) {
      for (const item of await readItems(this.#base, { pk, prefix })) this.#remember(item, item);
      this.#loadedRanges.add(range);
    }
    const precedes = (left: string, right: string): boolean => (descending ? left > right : left < right);
    const found = [...this.#items]
      .flatMap(([key, item]) => (item && key.startsWith(range) ? item : []))
      .filter(({ sk }) => after === undefined || precedes(after, sk))
      .sort((left, right) => (precedes(left.sk, right.sk) ? -1 : 1));
    const items = found.slice(0, limit);
    return { items, next: items.length < found.length ? items.at(-1)?.sk : undefined };
  }

  async write(writes: Write[]): Promise<void> {
    this.#check(writes);
    for (const write of writes) {
      if (write.action !== 'check')
        this.#items.set(keyText(write.key), write.action === 'put' ? write.item : undefined);
    }
  }

  async erase(keys: ItemKey[]): Promise<void> {
    for (const key of keys) this.#items.set(keyText(key), undefined);
  }

  #remember(key: ItemKey, item: Item | undefined): void {
    if (!this.#items.has(keyText(key))) this.#items.set(keyText(key), item);
  }
}

import { refuseOversize } from '../../shared/aws/dynamo-store.ts';
import { ConflictError, type Item, keyText, type Store } from '../../shared/kernel/store/store.ts';

/** A table in memory. Each call takes effect whole, before it returns its promise. */
export class MemoryStore implements Store {
  #partitions = new Map<string, Map<string, Item>>();
  #onCommit;

  /** `onCommit` is given each key that changed, with its item unless it was deleted. */
  constructor(onCommit = (_changes) => {}) {
    this.#onCommit = onCommit;
  }

  async get(keys) {
    return [...new Set(keys.flatMap((key) => this.#at(key) ?? []))];
  }

  async query({ pk, prefix, after, limit = Infinity, descending }) {
    const follows = (sk) => after === undefined || (descending ? sk < after : sk > after);
    const partition = this.#partitions.get(pk) ?? new Map();
    const found = [...partition.keys()].filter((sk) => sk.startsWith(prefix) && follows(sk)).sort();
    const page = (descending ? found.reverse() : found).slice(0, limit);
    // As in DynamoDB, a full page says that more may follow even when none does.
    return {
      items: page.map((sk) => partition.get(sk)),
      next: page.length === limit ? page.at(-1) : undefined,
    };
  }

  async write(writes) {
    refuseOversize(writes);
    if (new Set(writes.map(({ key }) => keyText(key))).size < writes.length)
      throw new Error('a transaction cannot include multiple operations on one item');
    if (!writes.every(({ key, expect }) => meets(this.#at(key), expect))) throw new ConflictError();
    this.#commit(writes.filter(({ action }) => action !== 'check'));
  }

  async erase(keys) {
    this.#commit(keys.map((key) => ({ key })));
  }

  /** As `readTable` gives them. */
  records() {
    const items = [...this.#partitions.values()].flatMap((partition) => [...partition.values()]);
    return items.map(({ pk, sk, json }) => ({ pk, sk, value: JSON.parse(json) }));
  }

  #at({ pk, sk }) {
    return this.#partitions.get(pk)?.get(sk);
  }

  #commit(changes) {
    for (const { key, item } of changes) {
      if (!this.#partitions.has(key.pk)) this.#partitions.set(key.pk, new Map());
      if (item) this.#partitions.get(key.pk).set(key.sk, item);
      else this.#partitions.get(key.pk).delete(key.sk);
    }
    this.#onCommit(changes);
  }
}

function meets(item, expected) {
  if (expected === 'anything') return true;
  if (expected === 'absent') return item === undefined;
  return expected === 'present' ? item !== undefined : item?.version === expected.version;
}

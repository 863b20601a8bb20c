import { type Item, type ItemKey, keyText } from './store.ts';
import type { Transaction } from './transaction.ts';

/** What a plan was made from. It spares the transactions that carry the plan out from reading the same records again. */
export class EarlierReading {
  readonly #items: Map<string, Item>;
  readonly #lent = new Set<string>();

  constructor(items: Item[]) {
    this.#items = new Map(items.map((item) => [keyText(item), item]));
  }

  canLend(key: ItemKey): boolean {
    return !this.#lent.has(keyText(key));
  }

  /**
   * Only for keys that the reading covered, and that are written or guarded if they are acted on. Each is lent once,
   * so a transaction that met a newer record reads it afresh when it is tried again.
   */
  lend(transaction: Transaction, keys: ItemKey[]): void {
    for (const key of keys) {
      const text = keyText(key);
      if (!this.#lent.has(text)) transaction.assume(key, this.#items.get(text));
      this.#lent.add(text);
    }
  }
}

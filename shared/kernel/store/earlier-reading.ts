import { type Item, type ItemKey, keyText } from './store.ts';
import type { Transaction } from './transaction.ts';

/** Items that were read before a transaction began. Lending them to the transaction saves reading them again. */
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
   * Use only for keys that the reading covered, and that the transaction writes or guards if it acts on them. Each
   * key is lent once, so a retry after a conflict reads the current record.
   */
  lend(transaction: Transaction, keys: ItemKey[]): void {
    for (const key of keys) {
      const text = keyText(key);
      if (!this.#lent.has(text)) transaction.assume(key, this.#items.get(text));
      this.#lent.add(text);
    }
  }
}

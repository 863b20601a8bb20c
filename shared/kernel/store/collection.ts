import { readJson, writeJson } from '../../contract/text/exact-json.ts';
import { fromFormat1 } from './format-1.ts';
import type { Item, ItemKey } from './store.ts';

/** Raise this, and convert older items in `decode`, when a stored shape changes incompatibly. */
export const STORED_FORMAT = 2;

/** Exists only in types, to tie a key to the type of its record. */
declare const holds: unique symbol;

export interface Key<Value> extends ItemKey {
  readonly [holds]?: Value;
}

export interface Range<Value> {
  pk: string;
  prefix: string;
  readonly [holds]?: Value;
}

/** Records of one kind that belong to the whole controller. */
export class Collection<Value> {
  readonly #partition: string;

  constructor(partition: string) {
    this.#partition = partition;
  }

  key(id: string): Key<Value> {
    return { pk: this.#partition, sk: id };
  }

  range(prefix = ''): Range<Value> {
    return { pk: this.#partition, prefix };
  }

  contains({ pk }: ItemKey): boolean {
    return pk === this.#partition;
  }
}

/**
 * The partitions of one model.
 * - `model`: its entities, which are small and read together.
 * - `data`: what is large or read alone.
 * - `presence`: heartbeats.
 * - `resources`: what it has in its cloud. Only this one outlives the model.
 * - `log`: what its agents shipped.
 */
type ModelPartition = 'model' | 'data' | 'presence' | 'resources' | 'log';

export function partitionOf(partition: ModelPartition, model: string): Range<unknown> {
  return { pk: `${partition}#${model}`, prefix: '' };
}

/** Records of one kind that each belong to a model, which is given by its UUID. */
export class ModelCollection<Value> {
  readonly #partition: ModelPartition;
  readonly #prefix: string;

  constructor(partition: ModelPartition, kind: string) {
    this.#partition = partition;
    this.#prefix = `${kind}#`;
  }

  key(model: string, id: string | number): Key<Value> {
    return { pk: partitionOf(this.#partition, model).pk, sk: `${this.#prefix}${id}` };
  }

  range(model: string, prefix = ''): Range<Value> {
    return { pk: partitionOf(this.#partition, model).pk, prefix: this.#prefix + prefix };
  }

  contains({ pk, sk }: ItemKey): boolean {
    return pk.startsWith(partitionOf(this.#partition, '').pk) && sk.startsWith(this.#prefix);
  }

  /** Picks this collection's records out of a partition's items, by id. */
  pick(items: Item[]): Map<string, Value> {
    const own = items.filter((item) => item.sk.startsWith(this.#prefix));
    return new Map(own.map((item) => [item.sk.slice(this.#prefix.length), decode<Value>(item)]));
  }
}

export function encode<Value>(key: Key<Value>, value: Value, version: string): Item {
  return { pk: key.pk, sk: key.sk, format: STORED_FORMAT, version, json: writeJson(value) };
}

export function decode<Value>(item: Item): Value {
  if (item.format > STORED_FORMAT) {
    throw new Error(`cannot read ${item.pk} ${item.sk}: a newer Wisp stored it, in format ${item.format}`);
  }
  const value = readJson(item.json);
  return (item.format === 1 ? fromFormat1(item, value) : value) as Value;
}

/** Pads a time with zeros, so that keys sort by it. */
export function sortableTime(time: number): string {
  return String(Math.max(0, Math.floor(time))).padStart(15, '0');
}

export function isWithin({ pk, prefix }: Range<unknown>, key: ItemKey): boolean {
  return key.pk === pk && key.sk.startsWith(prefix);
}

import { isMapping } from '../lists.ts';

/** Made lazily: a collator is slow to construct, and an agent's requests never use it. */
let collator: Intl.Collator | undefined;

/** Orders `db/2` before `db/10`. */
export function compareNames(left: string, right: string): number {
  collator ??= new Intl.Collator('en', { numeric: true });
  return collator.compare(left, right);
}

/** A copy whose mappings, at every depth, have their keys in order. */
export function withSortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isMapping(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, withSortedKeys(value[key])]));
}

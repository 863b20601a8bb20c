import type { Change } from '../../kernel/change.ts';
import type { ItemKey } from '../../kernel/store/store.ts';
import { isForcedWhole, type Model } from '../../records/entities/model.ts';

/** Deletes an entity's records in the `data` partition. Most never existed, and a purge pays only for those that do. */
export function discardData(change: Change, model: Model, keys: ItemKey[]): void {
  if (!isForcedWhole(change, model)) for (const key of keys) change.delete(key);
}

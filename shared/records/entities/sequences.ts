import type { Change } from '../../kernel/change.ts';
import { ModelCollection } from '../../kernel/store/collection.ts';
import { readItems } from '../../kernel/store/reading.ts';
import type { Store } from '../../kernel/store/store.ts';

/** Counters for unit, machine and other numbers. They outlive what they number, so no number is ever reused. */
export const sequences = new ModelCollection<{ next: number }>('data', 'sequence');

/** Offers and attachments are not numbered. They advance a counter only so that `guardSequences` notices a new one. */
type SequenceName = 'attachment' | 'offer' | 'machine' | 'relation' | 'storage' | 'task' | `unit#${string}`;

/** Takes `count` numbers, and gives the first. */
export async function takeNumbers(
  change: Change,
  model: string,
  name: SequenceName,
  count = 1,
): Promise<number> {
  const key = sequences.key(model, name);
  const first = (await change.get(key))?.next ?? 0;
  change.put(key, { next: first + count });
  return first;
}

/**
 * A query cannot be guarded. Call this before one,
 * and the change commits only if no entity of these kinds was added since.
 */
export async function guardSequences(change: Change, model: string, ...names: SequenceName[]): Promise<void> {
  const keys = names.map((name) => sequences.key(model, name));
  await change.prefetch(keys);
  for (const key of keys) change.guard(key);
}

/** The next unit number of each application, including applications that have been removed. */
export async function readNextUnits(store: Store, model: string): Promise<Record<string, number>> {
  const found = sequences.pick(await readItems(store, sequences.range(model, 'unit#')));
  return Object.fromEntries([...found].map(([name, { next }]) => [name.slice('unit#'.length), next]));
}

import type { Change } from '../../kernel/change.ts';
import { ModelCollection } from '../../kernel/store/collection.ts';
import { readItems } from '../../kernel/store/reading.ts';
import type { Store } from '../../kernel/store/store.ts';

/** They outlive what they number, so no name is given twice and nothing removed is mistaken for new. */
export const sequences = new ModelCollection<{ next: number }>('data', 'sequence');

/** Offers and attachments have no numbers. They take one only for the sake of `guardSequences`. */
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

/** A listing cannot be guarded. Call this before one, and the change commits only if none has been added since. */
export async function guardSequences(change: Change, model: string, ...names: SequenceName[]): Promise<void> {
  const keys = names.map((name) => sequences.key(model, name));
  await change.prefetch(keys);
  for (const key of keys) change.guard(key);
}

/** By application, also for one that has gone. */
export async function readNextUnits(store: Store, model: string): Promise<Record<string, number>> {
  const found = sequences.pick(await readItems(store, sequences.range(model, 'unit#')));
  return Object.fromEntries([...found].map(([name, { next }]) => [name.slice('unit#'.length), next]));
}

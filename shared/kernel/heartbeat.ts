import { retryConflicts } from './change.ts';
import type { Context } from './context.ts';
import { encode, type Key } from './store/collection.ts';
import { readOne } from './store/reading.ts';
import { ConflictError } from './store/store.ts';

/** Writes a heartbeat with no read. It never creates the record, so a late one cannot bring back what was removed. */
export function beat<Value>(
  context: Context,
  key: Key<Value>,
  valueAt: (now: number) => Value,
): Promise<void> {
  return retryConflicts(async () => {
    const item = encode(key, valueAt(context.now()), context.newId());
    try {
      await context.store.write([{ action: 'put', key, item, expect: 'present' }]);
    } catch (error) {
      if (!(error instanceof ConflictError) || (await readOne(context.store, key))) throw error;
    }
  });
}

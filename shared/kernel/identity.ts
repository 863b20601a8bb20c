import { transact } from './change.ts';
import type { Context } from './context.ts';
import { Collection, type Key } from './store/collection.ts';
import type { Store } from './store/store.ts';

/** Records of which a controller has one each. Their types differ. */
export const singletons = new Collection<unknown>('controller');

const identityKey = singletons.key('identity') as Key<{ uuid: string }>;
const known = new WeakMap<Store, string>();

/** The UUID is in the table because the table, and not the stack, is what makes a controller the same one. */
export async function controllerUuid(context: Context): Promise<string> {
  const uuid =
    known.get(context.store) ??
    (await transact(context, async (change) => {
      const identity = (await change.get(identityKey)) ?? { uuid: context.newId() };
      change.put(identityKey, identity);
      return identity.uuid;
    }));
  known.set(context.store, uuid);
  return uuid;
}

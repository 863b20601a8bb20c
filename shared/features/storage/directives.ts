// An application's storage directives say what each new unit gets.

import { hasPods } from '../../clouds/registry.ts';
import type { StorageRequest } from '../../contract/api/routes/application.ts';
import type { CharmStorage } from '../../contract/api/schemas/charm.ts';
import { findDeclared, resolveStorage, type UnitStorage } from '../../contract/charm/storage.ts';
import type { Change } from '../../kernel/change.ts';
import type { Model } from '../../records/entities/model.ts';
import { defaultPoolName } from '../models/storage-options.ts';
import { backingOf, type Host, refuseFault } from './backing.ts';
import { holdPool, requirePool } from './pools.ts';

/** The model's default pools are filled in now, so that all units get the same. The stores in `settled` have had theirs. */
export async function directStorage(
  change: Change,
  model: Model,
  declared: CharmStorage[],
  requests: StorageRequest[],
  settled: string[] = [],
): Promise<UnitStorage[]> {
  const directives = resolveStorage(declared, requests);
  for (const directive of directives) {
    const { type } = findDeclared(declared, directive.name);
    if (directive.count > 0 && !settled.includes(directive.name))
      directive.pool ??= defaultPoolName(model, type);
    if (directive.pool === undefined) continue;
    const pool = await requirePool(change, model, directive.pool, type);
    holdPool(change, model, pool);
    if (hasPods(model)) directive.attributes = pool.attributes;
  }
  return directives;
}

/**
 * The storage that a new charm brings to the units that exist. Storage that the old charm declared too is only raised
 * to the new minimum, since a user may have detached some.
 */
export function addedStorage(
  directives: UnitStorage[],
  previous: CharmStorage[],
  next: CharmStorage[],
): UnitStorage[] {
  return directives.flatMap((wanted) => {
    const [before, after] = [previous, next].map((stores) => stores.find(({ name }) => name === wanted.name));
    if (!before) return [wanted];
    return after && after.minimumCount > before.minimumCount
      ? [{ ...wanted, count: after.minimumCount }]
      : [];
  });
}

/** Throws unless each of these machines can have the storage. */
export async function checkHosts(
  change: Change,
  model: Model,
  declared: CharmStorage[],
  directives: UnitStorage[],
  hosts: Host[],
): Promise<void> {
  for (const { name, count, pool: poolName } of directives) {
    if (count === 0) continue;
    const { type } = findDeclared(declared, name);
    const pool = poolName === undefined ? undefined : await requirePool(change, model, poolName, type);
    for (const host of hosts) refuseFault(name, backingOf(model, host, type, pool).fault);
  }
}

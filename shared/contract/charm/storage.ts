// Checks requests for storage against what a charm declares. The controller uses these rules, and a client may too.
import type { StorageRequest } from '../api/routes/application.ts';
import type { CharmStorage } from '../api/schemas/charm.ts';
import type { PoolAttributes } from '../api/schemas/storage.ts';
import { WispError } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { counted, listed } from '../text/words.ts';

export interface UnitStorage {
  name: string;
  /** Without one, the storage is a volume of its machine's cloud. */
  pool?: string | undefined;
  count: number;
  sizeMib?: number | undefined;
  /** For pods, whose volumes cannot change: the pool's attributes at the deploy. */
  attributes?: PoolAttributes | undefined;
}

/** The storage that each unit gets: what was asked for, and otherwise the least that the charm accepts. */
export function resolveStorage(declared: CharmStorage[], requests: StorageRequest[]): UnitStorage[] {
  for (const [index, { name }] of requests.entries()) {
    findDeclared(declared, name);
    if (requests.findIndex((request) => request.name === name) < index) {
      throw new WispError('invalid-request', `storage "${name}" is given twice`);
    }
  }
  const resolved = declared.map((store): UnitStorage => {
    const request = requests.find(({ name }) => name === store.name);
    const count = request ? (request.count ?? Math.max(1, store.minimumCount)) : store.minimumCount;
    if (count < store.minimumCount) {
      const cause = `the charm needs at least ${counted(store.minimumCount, 'instance')} of storage "${store.name}"`;
      throw new WispError('invalid-request', cause);
    }
    checkRoomFor(store, count);
    return { name: store.name, pool: request?.pool, count, sizeMib: sizeFor(store, request?.sizeMib) };
  });
  checkTotal(resolved.reduce((sum, { count }) => sum + count, 0));
  return resolved;
}

export function findDeclared(declared: CharmStorage[], name: string): CharmStorage {
  const store = declared.find((candidate) => candidate.name === name);
  if (store) return store;
  const names = declared.map((candidate) => `"${candidate.name}"`);
  const hint = names.length > 0 ? `It declares ${listed(names, 20)}.` : 'It declares none.';
  throw new WispError('invalid-request', `the charm has no storage "${name}"`, hint);
}

export function checkRoomFor(store: CharmStorage, count: number): void {
  if (count > 0 && store.shared) {
    throw new WispError(
      'invalid-request',
      `storage "${store.name}" is shared storage, which Wisp does not provide`,
    );
  }
  if (count > (store.maximumCount ?? Infinity)) {
    const most = counted(store.maximumCount ?? 0, 'instance');
    throw new WispError(
      'refused',
      `the charm takes at most ${most} of storage "${store.name}" for each unit`,
    );
  }
}

export function checkTotal(instances: number): void {
  if (instances <= LIMITS.storagePerUnit) return;
  throw new WispError('too-large', `a unit has at most ${LIMITS.storagePerUnit} storage instances`);
}

export function sizeFor(store: CharmStorage, sizeMib: number | undefined): number | undefined {
  if (sizeMib !== undefined && sizeMib < (store.minimumSizeMib ?? 0)) {
    throw new WispError(
      'invalid-request',
      `storage "${store.name}" needs at least ${store.minimumSizeMib} MiB`,
    );
  }
  return sizeMib ?? store.minimumSizeMib;
}

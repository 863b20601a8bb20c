// A pool is a provider with attributes, in one model.

import { hasPods, providerOf } from '../../clouds/registry.ts';
import { ON_MACHINES, type StorageProvider } from '../../clouds/storage.ts';
import type { PoolReport } from '../../contract/api/routes/storage-pool.ts';
import { type PoolAttributes, type StorageKind, storageKind } from '../../contract/api/schemas/storage.ts';
import { WispError } from '../../contract/errors.ts';
import { LIMITS } from '../../contract/limits.ts';
import { compareNames } from '../../contract/text/order.ts';
import { listed, quote } from '../../contract/text/words.ts';
import type { Change } from '../../kernel/change.ts';
import { applications } from '../../records/entities/application.ts';
import type { Model } from '../../records/entities/model.ts';
import { type StoragePool, storagePools } from '../../records/entities/storage-pool.ts';
import { defaultPoolName, sourceOption } from '../models/storage-options.ts';

export async function reportPools(change: Change, model: Model): Promise<Record<string, PoolReport>> {
  const pools = [...builtInPools(model), ...(await change.list(storagePools.range(model.uuid)))];
  return Object.fromEntries(
    pools
      .sort((left, right) => compareNames(left.name, right.name))
      .map(({ name, provider, attributes }) => [
        name,
        { provider, attrs: Object.keys(attributes).length > 0 ? attributes : undefined },
      ]),
  );
}

export async function findPool(change: Change, model: Model, name: string): Promise<StoragePool | undefined> {
  return (
    builtInPools(model).find((pool) => pool.name === name) ?? change.get(storagePools.key(model.uuid, name))
  );
}

/** Gives the pool if it exists and has storage of this kind. */
export async function requirePool(
  change: Change,
  model: Model,
  name: string,
  kind: StorageKind,
): Promise<StoragePool> {
  const pool = await findPool(change, model, name);
  if (!pool) throw poolNotFound(model, name);
  if (requireProvider(model, pool.provider).kinds.includes(kind)) return pool;
  throw new WispError('invalid-request', `pool "${name}" has no ${kind} storage`, listingHint(model));
}

/** Makes a concurrent `removePool` conflict, since it has not seen the application that now names the pool. */
export function holdPool(change: Change, model: Model, { name }: StoragePool): void {
  if (!isBuiltIn(model, name)) change.touch(storagePools.key(model.uuid, name));
}

export async function createPool(
  change: Change,
  model: Model,
  name: string,
  providerName: string | undefined,
  attributes: PoolAttributes,
): Promise<void> {
  const provider = requireProvider(model, providerName ?? providerOf(model).storage.provider.name);
  provider.checkAttributes(attributes);
  if (await findPool(change, model, name))
    throw new WispError('already-exists', `model "${model.name}" already has a pool "${name}"`);
  if ((await change.list(storagePools.range(model.uuid))).length >= LIMITS.poolsPerModel)
    throw new WispError('too-large', `a model has at most ${LIMITS.poolsPerModel} pools of its own`);
  change.put(storagePools.key(model.uuid, name), { name, provider: provider.name, attributes });
}

export async function updatePool(
  change: Change,
  model: Model,
  name: string,
  attributes: PoolAttributes,
): Promise<void> {
  const pool = await requireOwnPool(change, model, name);
  requireProvider(model, pool.provider).checkAttributes(attributes);
  change.put(storagePools.key(model.uuid, name), { ...pool, attributes });
}

/** Storage that exists needs its pool no more, but an application's next unit would. */
export async function removePool(change: Change, model: Model, name: string): Promise<void> {
  await requireOwnPool(change, model, name);
  const kind = kindDefaultingTo(model, name);
  if (kind) {
    const hint = `Run "wisp model-config -m ${model.name} --reset ${sourceOption(kind)}" first.`;
    throw new WispError('refused', `pool "${name}" is the model's default for ${kind} storage`, hint);
  }
  const users = (await change.list(applications.range(model.uuid)))
    .filter(({ storage, removal }) => !removal && storage.some(({ pool }) => pool === name))
    .map((application) => application.name);
  if (users.length > 0) {
    const hint = hasPods(model) ? undefined : 'Give them another with "wisp refresh APPLICATION --storage".';
    throw new WispError('refused', `new units of ${listed(users)} get storage from pool "${name}"`, hint);
  }
  change.delete(storagePools.key(model.uuid, name));
}

/** Any model of machines may have an enrolled host, so each has all the providers of machines. */
function providersOf(model: Model): StorageProvider[] {
  const onMachines = hasPods(model) ? [ON_MACHINES.rootfs] : Object.values(ON_MACHINES);
  return [providerOf(model).storage.provider, ...onMachines];
}

function builtInPools(model: Model): StoragePool[] {
  return providersOf(model).flatMap(({ name: provider, pools }) =>
    Object.entries({ [provider]: {}, ...pools }).map(([name, attributes]) => ({
      name,
      provider,
      attributes,
    })),
  );
}

function isBuiltIn(model: Model, name: string): boolean {
  return builtInPools(model).some((pool) => pool.name === name);
}

function requireProvider(model: Model, name: string): StorageProvider {
  const providers = providersOf(model);
  const provider = providers.find((each) => each.name === name);
  if (provider) return provider;
  const hint = `It has ${listed(providers.map((each) => each.name))}.`;
  throw new WispError(
    'invalid-request',
    `cloud "${model.cloud}" has no storage provider ${quote(name)}`,
    hint,
  );
}

async function requireOwnPool(change: Change, model: Model, name: string): Promise<StoragePool> {
  if (isBuiltIn(model, name))
    throw new WispError(
      'refused',
      `pool "${name}" is built in`,
      'Make your own with "wisp create-storage-pool".',
    );
  const pool = await findPool(change, model, name);
  if (!pool) throw poolNotFound(model, name);
  return pool;
}

function kindDefaultingTo(model: Model, pool: string): StorageKind | undefined {
  return storageKind.options.find((kind) => defaultPoolName(model, kind) === pool);
}

function poolNotFound(model: Model, name: string): WispError {
  const kind = kindDefaultingTo(model, name);
  const origin = kind ? `, which the setting ${sourceOption(kind)} names,` : '';
  return new WispError(
    'not-found',
    `pool "${name}"${origin} not found in model "${model.name}"`,
    listingHint(model),
  );
}

function listingHint(model: Model): string {
  return `Run "wisp storage-pools -m ${model.name}" to list the pools.`;
}

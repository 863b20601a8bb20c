import type { Seating } from '../../clouds/provider.ts';
import type { StorageRequest } from '../../contract/api/routes/application.ts';
import type { CharmStorage } from '../../contract/api/schemas/charm.ts';
import {
  checkRoomFor,
  checkTotal,
  findDeclared,
  sizeFor,
  type UnitStorage,
} from '../../contract/charm/storage.ts';
import { WispError } from '../../contract/errors.ts';
import { applicationOf } from '../../contract/names.ts';
import { counted } from '../../contract/text/words.ts';
import type { Change } from '../../kernel/change.ts';
import { readDescription, requireLiveApplication } from '../../records/entities/application.ts';
import { type Machine, machines } from '../../records/entities/machine.ts';
import { beingRemoved, type Model, notFound } from '../../records/entities/model.ts';
import { type Removal, strongest } from '../../records/entities/removal.ts';
import { takeNumbers } from '../../records/entities/sequences.ts';
import {
  isPersistent,
  kindOfStorage,
  type Storage,
  storageNameOf,
  storages,
} from '../../records/entities/storage.ts';
import { requireUnit, saveUnit, type Unit } from '../../records/entities/unit.ts';
import { checkSameHost, volumeOnHost } from '../hosts/placement.ts';
import { defaultPoolName } from '../models/storage-options.ts';
import { refuseStorageChange } from '../pods/refusals.ts';
import { followStorage, refuseOtherZone } from '../provisioning/attachment.ts';
import { requestResource } from '../provisioning/request.ts';
import { backingOf, kindFault, refuseFault } from './backing.ts';
import { checkHosts } from './directives.ts';
import { claimMountPoint } from './mount-point.ts';
import { findPool } from './pools.ts';

// A storage record names its unit and the unit's record names its storage. Both change in one commit.

/** As in Juju. */
const DEFAULT_SIZE_MIB = 1024;

/** Creates the storage that a new unit still lacks, by its application's storage directives. */
export async function provideStorage(
  change: Change,
  model: Model,
  unit: Unit,
  directives: UnitStorage[],
): Promise<void> {
  for (const directive of directives) {
    while (instancesOf(unit, directive.name).length < directive.count)
      await createStorage(change, model, unit, directive);
  }
}

/** Checks every request before it makes anything, so a refusal leaves the change as it was. */
export async function addStorage(
  change: Change,
  model: Model,
  unit: Unit,
  requests: StorageRequest[],
): Promise<string[]> {
  const application = await requireLiveApplication(change, model, applicationOf(unit.name));
  const { storage: declared } = await readDescription(change, model, application.name);
  const wanted = requests.flatMap(({ name, pool, count = 1, sizeMib }) => {
    const store = findDeclared(declared, name);
    const directed = application.storage.find((directive) => directive.name === name);
    const instance = {
      name,
      count: 1,
      pool: pool ?? directed?.pool ?? defaultPoolName(model, store.type),
      sizeMib: sizeFor(store, sizeMib ?? directed?.sizeMib),
    };
    return Array.from({ length: count }, () => instance);
  });
  checkTotal(Object.keys(unit.storage).length + wanted.length);
  for (const store of declared) {
    const added = wanted.filter(({ name }) => name === store.name);
    checkRoomFor(store, instancesOf(unit, store.name).length + added.length);
  }
  await checkHosts(change, model, declared, wanted, [await machineOf(change, model, unit)]);
  const ids: string[] = [];
  for (const instance of wanted) ids.push(await createStorage(change, model, unit, instance));
  return ids;
}

export async function attachStorage(change: Change, model: Model, unit: Unit, id: string): Promise<void> {
  refuseStorageChange(model);
  const storage = await requireStorage(change, model, id);
  if (storage.removal) throw beingRemoved(model, 'storage', id);
  if (storage.unit !== undefined) {
    refuseIfTransient(model, storage, 'detached');
    const hint = `Run "wisp detach-storage -m ${model.name} ${id}", and wait until it is detached.`;
    throw new WispError('refused', `storage "${id}" is attached to ${storage.unit}`, hint);
  }
  const name = storageNameOf(id);
  const store = await declaredFor(change, model, unit, name);
  const kind = kindOfStorage(storage);
  if (store.type !== kind) {
    const cause = `storage "${id}" is ${kind} storage, and the charm's "${name}" is ${store.type} storage`;
    throw new WispError('refused', cause);
  }
  refuseFault(name, kindFault(model, await machineOf(change, model, unit), kind));
  checkRoomFor(store, instancesOf(unit, name).length + 1);
  checkTotal(Object.keys(unit.storage).length + 1);
  await checkSameHost(change, model, unit, storage);
  await refuseOtherZone(change, model, storage, unit.machine);
  await takeNumbers(change, model.uuid, 'attachment');
  await linkStorage(change, model, unit, storage);
}

/** Starts detaching storage from its unit. Going below the charm's minimum count needs force. */
export async function startDetaching(
  change: Change,
  model: Model,
  storage: Storage,
  removal: Removal,
): Promise<string> {
  if (storage.unit === undefined) throw new WispError('refused', `storage "${storage.id}" is not attached`);
  const unit = await requireUnit(change, model, storage.unit);
  const name = storageNameOf(storage.id);
  const { storage: declared } = await readDescription(change, model, applicationOf(unit.name));
  const minimumCount = declared.find((store) => store.name === name)?.minimumCount ?? 0;
  const staying = instancesOf(unit, name).filter((id) => id !== storage.id && !unit.storage[id]?.detaching);
  if (staying.length < minimumCount && removal.forceAt === undefined) {
    throw new WispError(
      'refused',
      `${unit.name} needs at least ${counted(minimumCount, 'instance')} of storage "${name}"`,
      'Remove the unit, which detaches its storage, or add --force.',
    );
  }
  const attachment = unit.storage[storage.id];
  if (attachment) attachment.detaching = strongest(attachment.detaching, removal);
  saveUnit(change, model.uuid, unit);
  change.markDue({ kind: 'removal', model: model.uuid });
  return unit.name;
}

export async function requireStorage(change: Change, model: Model, id: string): Promise<Storage> {
  const storage = await change.get(storages.key(model.uuid, id));
  if (!storage) throw notFound(model, 'storage', id);
  return storage;
}

/** Never refuses, since the worker and hooks call it too. What a machine cannot have gets a fault, which status shows. */
export async function createStorage(
  change: Change,
  model: Model,
  unit: Unit,
  { name, pool: poolName, sizeMib: asked }: Omit<UnitStorage, 'count'>,
  seating?: Seating,
): Promise<string> {
  if (!seating) refuseStorageChange(model);
  const id = `${name}/${await takeNumbers(change, model.uuid, 'storage')}`;
  const { type: kind } = await declaredFor(change, model, unit, name);
  const pool = poolName === undefined ? undefined : await findPool(change, model, poolName);
  const { attributes, ...backing } = backingOf(model, await machineOf(change, model, unit), kind, pool);
  const sizeMib = backing.onMachine && backing.onMachine !== 'rootfs' ? (asked ?? DEFAULT_SIZE_MIB) : asked;
  const volume = { kind: 'volume', owner: { kind: 'storage', id }, sizeMib, attributes } as const;
  const resource =
    attributes &&
    requestResource(
      change,
      model,
      { ...volume, seat: seating?.seat, payload: seating?.payload },
      await volumeOnHost(change, model, unit),
    );
  await linkStorage(change, model, unit, { id, kind, ...backing, resource, sizeMib, since: change.now });
  return id;
}

export async function linkStorage(change: Change, model: Model, unit: Unit, storage: Storage): Promise<void> {
  const { id } = storage;
  const store = await declaredFor(change, model, unit, storageNameOf(id));
  const machine = await machineOf(change, model, unit);
  const { mountPoint, displaced } = await claimMountPoint(change, model, machine, unit, store, id);
  unit.storage[id] = { attached: false, ...(mountPoint && { mountPoint }) };
  saveUnit(change, model.uuid, unit);
  change.put(storages.key(model.uuid, id), { ...storage, unit: unit.name, since: change.now, displaced });
  followStorage(change, model, storage);
}

/** Storage with no volume has nowhere to be but on its unit. */
export function refuseIfTransient(model: Model, storage: Storage, action: 'detached' | 'released'): void {
  if (isPersistent(storage)) return;
  throw new WispError(
    'refused',
    `storage "${storage.id}" is in pool ${storage.pool}, on its unit's machine, so it cannot be ${action}`,
    `It goes with its unit. To delete it now, run "wisp remove-storage -m ${model.name} ${storage.id} --force".`,
  );
}

async function declaredFor(change: Change, model: Model, unit: Unit, name: string): Promise<CharmStorage> {
  return findDeclared((await readDescription(change, model, applicationOf(unit.name))).storage, name);
}

async function machineOf(change: Change, model: Model, unit: Unit): Promise<Machine> {
  const machine = await change.get(machines.key(model.uuid, unit.machine));
  if (!machine) throw notFound(model, 'machine', unit.machine);
  return machine;
}

function instancesOf(unit: Unit, name: string): string[] {
  return Object.keys(unit.storage).filter((id) => storageNameOf(id) === name);
}

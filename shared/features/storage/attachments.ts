import type { Seating } from '../../clouds/provider.ts';
import type { StorageRequest } from '../../contract/api/routes/application.ts';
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
import { beingRemoved, type Model, notFound } from '../../records/entities/model.ts';
import { type Removal, strongest } from '../../records/entities/removal.ts';
import { takeNumbers } from '../../records/entities/sequences.ts';
import { type Storage, storageNameOf, storages } from '../../records/entities/storage.ts';
import { requireUnit, saveUnit, type Unit } from '../../records/entities/unit.ts';
import { checkSameHost, volumeOnHost } from '../hosts/placement.ts';
import { refuseStorageChange } from '../pods/refusals.ts';
import { followStorage, refuseOtherZone } from '../provisioning/attachment.ts';
import { requestResource } from '../provisioning/request.ts';
import { claimMountPoint } from './mount-point.ts';

// A storage record names its unit and the unit's record names its storage. Both change in one commit.

/** Creates the storage that a new unit still lacks, by its application's storage directives. */
export async function provideStorage(
  change: Change,
  model: Model,
  unit: Unit,
  directives: UnitStorage[],
): Promise<void> {
  for (const { name, count, sizeMib } of directives) {
    while (instancesOf(unit, name).length < count) await createStorage(change, model, unit, name, sizeMib);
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
  const wanted = requests.flatMap(({ name, count = 1, sizeMib }) => {
    const directed = application.storage.find((directive) => directive.name === name)?.sizeMib;
    const instance = { name, sizeMib: sizeFor(findDeclared(declared, name), sizeMib ?? directed) };
    return Array.from({ length: count }, () => instance);
  });
  checkTotal(Object.keys(unit.storage).length + wanted.length);
  for (const store of declared) {
    const added = wanted.filter(({ name }) => name === store.name);
    checkRoomFor(store, instancesOf(unit, store.name).length + added.length);
  }
  const ids: string[] = [];
  for (const { name, sizeMib } of wanted) ids.push(await createStorage(change, model, unit, name, sizeMib));
  return ids;
}

export async function attachStorage(change: Change, model: Model, unit: Unit, id: string): Promise<void> {
  refuseStorageChange(model);
  const storage = await requireStorage(change, model, id);
  if (storage.removal) throw beingRemoved(model, 'storage', id);
  if (storage.unit !== undefined) {
    const hint = `Run "wisp detach-storage -m ${model.name} ${id}", and wait until it is detached.`;
    throw new WispError('refused', `storage "${id}" is attached to ${storage.unit}`, hint);
  }
  const description = await readDescription(change, model, applicationOf(unit.name));
  const name = storageNameOf(id);
  checkRoomFor(findDeclared(description.storage, name), instancesOf(unit, name).length + 1);
  checkTotal(Object.keys(unit.storage).length + 1);
  await checkSameHost(change, model, unit, storage);
  await refuseOtherZone(change, model, storage, unit.machine);
  await takeNumbers(change, model.uuid, 'attachment');
  linkStorage(change, model, unit, storage);
  await claimMountPoint(change, model, unit, id);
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

export async function createStorage(
  change: Change,
  model: Model,
  unit: Unit,
  name: string,
  sizeMib: number | undefined,
  seating?: Seating,
): Promise<string> {
  if (!seating) refuseStorageChange(model);
  const id = `${name}/${await takeNumbers(change, model.uuid, 'storage')}`;
  const resource = requestResource(
    change,
    model,
    {
      kind: 'volume',
      owner: { kind: 'storage', id },
      sizeMib,
      seat: seating?.seat,
      payload: seating?.payload,
    },
    await volumeOnHost(change, model, unit),
  );
  linkStorage(change, model, unit, { id, resource, sizeMib, since: change.now });
  await claimMountPoint(change, model, unit, id);
  return id;
}

export function linkStorage(change: Change, model: Model, unit: Unit, storage: Storage): void {
  unit.storage[storage.id] = { attached: false };
  saveUnit(change, model.uuid, unit);
  change.put(storages.key(model.uuid, storage.id), { ...storage, unit: unit.name, since: change.now });
  followStorage(change, model, storage);
}

function instancesOf(unit: Unit, name: string): string[] {
  return Object.keys(unit.storage).filter((id) => storageNameOf(id) === name);
}

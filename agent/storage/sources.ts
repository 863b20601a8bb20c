// What stands behind each kind of storage. The agent makes or awaits it here, before it mounts anything.

import { chmod, realpath, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { AttachedStorage, Disk, StorageSource } from '../../shared/contract/api/schemas/storage.ts';
import { exists, ifMissing, makePrivateDirectory } from '../../shared/contract/host/files.ts';
import { loopDevicesOf, type Mount, mountAt } from '../../shared/contract/host/mounts.ts';
import type { StorageLedger } from '../../shared/contract/host/storage-ledger.ts';
import { pause } from '../waiting.ts';
import { fileSystemOn, firstPresent, linkLoopDevice, makeLoopFile, requireLoopDevice } from './devices.ts';

const CLOUD_WAIT_MS = 60_000;

/** How to mount a file system. */
interface Recipe {
  source: string;
  type: string;
  options: string;
  /** How fstab names the source. Undefined if it is not there yet when a machine reads fstab. */
  atBoot: string | undefined;
}

export interface FileSystem {
  isShownBy(mount: Mount): Promise<boolean>;
  recipe(): Promise<Recipe>;
}

/** A signal lets a caller wait for the cloud, until it aborts. Without one, the cloud's part must be there already. */
export type Patience = AbortSignal | undefined;

/** Gives the path of a block store's device. Nothing here writes to that device. */
export async function openDevice(
  ledger: StorageLedger,
  storage: AttachedStorage,
  patience: Patience,
): Promise<string> {
  const { disk, source, location } = storage;
  if (disk) return awaitDisk(disk, patience);
  if (source?.type !== 'loop') throw new Error('it has no device');
  const file = ledger.dataPath(storage);
  await ensureData(file, source.unused, () => makeLoopFile(file, source.sizeMib));
  await ledger.makeDirectory(dirname(location));
  await linkLoopDevice(file, location);
  return location;
}

/** Gives undefined if the agent has nothing to mount. */
export async function openFileSystem(
  ledger: StorageLedger,
  storage: AttachedStorage,
  patience: Patience,
): Promise<FileSystem | undefined> {
  const { id, disk, source, location } = storage;
  const data = ledger.dataPath(storage);
  if (disk) return onDisk(await realpath(await awaitDisk(disk, patience)), disk.unused);
  switch (source?.type) {
    case 'cloud':
      await awaitMount(source.directory, patience);
      return source.directory === location ? undefined : bound(source.directory, undefined);
    case 'host':
      return ownDirectory(source.directory, source.unused);
    case 'rootfs':
      return ownDirectory(data, source.unused);
    case 'tmpfs':
      return inMemory(`wisp-${id.replace('/', '-')}`, source.sizeMib);
    case 'loop':
      return inFile(data, source);
  }
}

function onDisk(device: string, unused: boolean): FileSystem {
  return {
    isShownBy: async ({ source }) => source === device,
    async recipe() {
      const { uuid, type } = await fileSystemOn(device, unused);
      return { source: device, type, options: 'defaults', atBoot: `UUID=${uuid}` };
    },
  };
}

function bound(directory: string, atBoot: string | undefined): FileSystem {
  return {
    async isShownBy({ target }) {
      const [shown, wanted] = await Promise.all([stat(target), stat(directory)]);
      return shown.dev === wanted.dev && shown.ino === wanted.ino;
    },
    recipe: async () => ({ source: directory, type: 'none', options: 'bind', atBoot }),
  };
}

async function ownDirectory(directory: string, unused: boolean): Promise<FileSystem> {
  await ensureData(directory, unused, async () => {
    await makePrivateDirectory(directory);
    await chmod(directory, 0o755);
  });
  return bound(directory, directory);
}

function inMemory(name: string, sizeMib: number): FileSystem {
  const options = `size=${Math.ceil(sizeMib)}m,mode=755`;
  return {
    isShownBy: async ({ source }) => source === name,
    recipe: async () => ({ source: name, type: 'tmpfs', options, atBoot: name }),
  };
}

async function inFile(
  file: string,
  { sizeMib, unused }: Extract<StorageSource, { sizeMib: number }>,
): Promise<FileSystem> {
  await ensureData(file, unused, () => makeLoopFile(file, sizeMib));
  return {
    isShownBy: async ({ source }) => (await loopDevicesOf(file)).includes(source),
    async recipe() {
      await requireLoopDevice();
      return { source: file, type: (await fileSystemOn(file, unused)).type, options: 'loop', atBoot: file };
    },
  };
}

/** Data that a charm has had is not made again, since that would hide its loss. */
async function ensureData(path: string, unused: boolean, make: () => Promise<void>): Promise<void> {
  if (await exists(path)) return;
  if (!unused) throw new Error(`its data has vanished from ${path}`);
  await make();
}

function awaitDisk({ devices }: Disk, patience: Patience): Promise<string> {
  return awaitCloud(
    () => firstPresent(devices),
    `its disk has not appeared as ${devices.join(' or ')}`,
    patience,
  );
}

/** Until the cloud has mounted the volume, the bare directory would take the charm's data in its place. */
function awaitMount(directory: string, patience: Patience): Promise<Mount> {
  const find = async () => mountAt((await realpath(directory).catch(ifMissing)) ?? directory);
  return awaitCloud(find, `its volume has not appeared at ${directory}`, patience);
}

async function awaitCloud<Found>(
  find: () => Promise<Found | undefined>,
  complaint: string,
  patience: Patience,
): Promise<Found> {
  for (const deadline = performance.now() + CLOUD_WAIT_MS; ; await pause(250, patience)) {
    const found = await find();
    if (found !== undefined) return found;
    if (!patience || performance.now() > deadline) throw new Error(complaint);
  }
}

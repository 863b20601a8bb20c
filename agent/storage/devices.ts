// Block devices: the cloud's disks, and loop devices over files.

import { open, realpath, rename, rm, symlink } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf } from '../../shared/contract/errors.ts';
import { exists, ifMissing, makePrivateDirectory, syncDirectory } from '../../shared/contract/host/files.ts';
import { loopDevicesOf } from '../../shared/contract/host/mounts.ts';
import { runTool } from '../../shared/contract/host/run-tool.ts';

/** What blkid exits with when it knows nothing on the disk, and also when it cannot read it. */
const NOTHING_FOUND = 2;

export async function firstPresent(paths: string[]): Promise<string | undefined> {
  for (const path of paths) if (await realpath(path).catch(ifMissing)) return path;
}

/** Gives the file system on a device or in a file. It makes one only where no charm has been, and none is found. */
export async function fileSystemOn(path: string, unused: boolean): Promise<{ uuid: string; type: string }> {
  // A new EBS volume may read as noise, just as a damaged one does. Only the controller knows which this is.
  if (unused && !(await probe(path))) await runTool('mkfs.ext4', '-q', path);
  const { UUID: uuid, TYPE: type } = (await probe(path)) ?? {};
  if (!uuid || !type)
    throw new Error(`${path} shows no file system, and is not formatted since it may hold data`);
  return { uuid, type };
}

/** The file is sparse, so it takes room only as it is written. */
export async function makeLoopFile(path: string, sizeMib: number): Promise<void> {
  await makePrivateDirectory(dirname(path));
  const draft = `${path}.tmp`;
  const file = await open(draft, 'w', 0o600);
  await file
    .truncate(Math.ceil(sizeMib) * 2 ** 20)
    .then(() => file.sync())
    .finally(() => file.close());
  await rename(draft, path);
  await syncDirectory(dirname(path));
}

export async function requireLoopDevice(): Promise<void> {
  const free = await runTool('losetup', '--find').catch((error) => {
    throw new Error(`this machine has no free loop device (${messageOf(error)})`);
  });
  if (!(await exists(free))) throw new Error(`this machine has no free loop device (${free} is missing)`);
}

/** A loop device's number changes with each boot, so charms are given a link to it. */
export async function linkLoopDevice(file: string, link: string): Promise<void> {
  let [device] = await loopDevicesOf(file);
  if (device === undefined) {
    await requireLoopDevice();
    device = await runTool('losetup', '--find', '--show', '--partscan', file);
  }
  if ((await realpath(link).catch(ifMissing)) === device) return;
  await rm(link, { force: true });
  await symlink(device, link);
}

async function probe(path: string): Promise<Record<string, string> | undefined> {
  const text = await runTool('blkid', '--probe', '--output', 'export', path).catch((error) => {
    if (error.code !== NOTHING_FOUND) throw error;
  });
  return text === undefined ? undefined : Object.fromEntries(text.split('\n').map((line) => line.split('=')));
}

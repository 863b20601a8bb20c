import { execFile } from 'node:child_process';
import { mkdir, readFile, realpath } from 'node:fs/promises';
import { promisify } from 'node:util';
import type { HookSnapshot } from '../shared/contract/api/schemas/hook.ts';
import type { Disk } from '../shared/contract/api/schemas/storage.ts';
import { ensureFile, ifMissing } from '../shared/contract/host/files.ts';
import { cleanEnvironment } from '../shared/contract/host/machine-directory.ts';
import { withEntry } from './fstab.ts';
import { pause } from './waiting.ts';

// Storage that the cloud hands over as a disk, which the agent must mount itself.

const FSTAB = '/etc/fstab';
const DEVICE_WAIT_MS = 60_000;
/** What blkid exits with when it knows nothing on the disk, and also when it cannot read it. */
const NOTHING_FOUND = 2;

/** Runs before every hook, so that none ever writes to the bare mount point. */
export async function mountDisks(
  { name, storage, storageId }: HookSnapshot,
  signal: AbortSignal,
): Promise<void> {
  for (const { id, location, disk, source } of storage) {
    // Not mounted for its storage-detaching hook, so that a disk that has vanished cannot block the detach.
    if (id === storageId && name.endsWith('-storage-detaching')) continue;
    const mounted = disk
      ? mountDisk(disk, location, signal)
      : source && bindVolume(source.directory, location, signal);
    await mounted?.catch((error: Error) => {
      throw new Error(`cannot mount storage ${id} at ${location}: ${error.message}`);
    });
  }
}

/**
 * Runs after the last hook that may use the disks. The unmount is lazy, so a workload's open files do not hold
 * up the removal.
 */
export async function unmountDisks({ storage, unmount = [] }: HookSnapshot): Promise<void> {
  for (const location of unmount) {
    const source = storage.find((each) => each.location === location)?.source;
    // What the cloud has mounted, the cloud unmounts.
    if (source?.directory === location) continue;
    if (!source) await setFstabEntry(location, undefined);
    if ((await mountedAt(location)) === undefined) continue;
    await run('sync', '--file-system', location);
    await run('umount', '--lazy', location);
  }
}

async function mountDisk({ devices, unused }: Disk, location: string, signal: AbortSignal): Promise<void> {
  const device = await awaitDevice(devices, signal);
  if ((await mountedAt(location)) === device) return;
  // A new EBS volume may read as noise, just as a damaged one does. Only the controller knows which this is.
  if (unused && !(await probe(device))) await run('mkfs.ext4', '-q', device);
  const { UUID, TYPE } = (await probe(device)) ?? {};
  if (!UUID || !TYPE)
    throw new Error(`${device} shows no file system, and is not formatted since it may hold data`);
  await mkdir(location, { recursive: true });
  // In fstab because services start before the agent after a reboot; `nofail` lets the host boot without the volume.
  await setFstabEntry(location, `UUID=${UUID} ${location} ${TYPE} defaults,nofail 0 2`);
  await run('mount', '-t', TYPE, device, location);
}

/** The cloud's mount is awaited, since the directory beneath it would take the charm's data in its place. */
async function bindVolume(directory: string, location: string, signal: AbortSignal): Promise<void> {
  const deadline = performance.now() + DEVICE_WAIT_MS;
  while ((await mountedAt(directory)) === undefined) {
    if (performance.now() > deadline) throw new Error(`its volume has not appeared at ${directory}`);
    await pause(250, signal);
  }
  if ((await mountedAt(location)) !== undefined) return;
  await mkdir(location, { recursive: true });
  await run('mount', '--bind', directory, location);
}

async function probe(device: string): Promise<Record<string, string> | undefined> {
  const text = await run('blkid', '--probe', '--output', 'export', device).catch(unlessExit(NOTHING_FOUND));
  return text === undefined ? undefined : Object.fromEntries(text.split('\n').map((line) => line.split('=')));
}

async function awaitDevice(paths: string[], signal: AbortSignal): Promise<string> {
  for (
    const deadline = performance.now() + DEVICE_WAIT_MS;
    performance.now() < deadline;
    await pause(250, signal)
  ) {
    for (const path of paths) {
      const device = await realpath(path).catch(ifMissing);
      if (device) return device;
    }
  }
  throw new Error(`its disk has not appeared as ${paths.join(' or ')}`);
}

async function mountedAt(location: string): Promise<string | undefined> {
  const sources = await run('findmnt', '--noheadings', '--output', 'SOURCE', '--mountpoint', location).catch(
    unlessExit(1),
  );
  return sources?.split('\n').at(-1);
}

async function setFstabEntry(location: string, entry: string | undefined): Promise<void> {
  const table = (await readFile(FSTAB, 'utf8').catch(ifMissing)) ?? '';
  await ensureFile(FSTAB, withEntry(table, location, entry), 0o644);
}

async function run(program: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { env: cleanEnvironment() })).stdout.trim();
}

function unlessExit(code: number): (error: { code?: unknown }) => undefined {
  return (error) => {
    if (error.code !== code) throw error;
  };
}

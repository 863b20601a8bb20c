// The kernel's table of mounts, and the tools that change it.

import { readFile, realpath } from 'node:fs/promises';
import { isWithin } from '../values/mount-point.ts';
import { ifMissing, removeForGood } from './files.ts';
import { unescapeField } from './fstab.ts';
import { runTool } from './run-tool.ts';

export interface Mount {
  target: string;
  /** A device, or the name that a file system without one was given. */
  source: string;
  /** The directory of the file system that the mount shows. It is `/` unless the mount is a bind. */
  root: string;
}

/** The mount that is seen at a path, which must have no links in it. */
export async function mountAt(path: string): Promise<Mount | undefined> {
  return (await readMounts()).findLast(({ target }) => target === path);
}

/** The unmount is lazy, so that a workload's open files hold up no removal. */
export async function unmount(path: string): Promise<void> {
  await runTool('umount', '--lazy', path);
}

/** Deletes a tree without reaching into any other that is mounted within it. */
export async function removeUnmounted(path: string): Promise<void> {
  await unmountWithin(path);
  await removeForGood(path);
}

export async function unmountWithin(path: string): Promise<void> {
  const tree = await realpath(path).catch(ifMissing);
  while (tree !== undefined) {
    const inner = (await readMounts()).findLast(({ target }) => target !== tree && isWithin(target, tree));
    if (!inner) return;
    await unmount(inner.target);
  }
}

export async function loopDevicesOf(file: string): Promise<string[]> {
  const names = await runTool('losetup', '--noheadings', '--output', 'NAME', '--associated', file);
  return names.split('\n').filter((name) => name !== '');
}

/** The format is that of proc_pid_mountinfo(5). Later mounts come later. */
export async function readMounts(): Promise<Mount[]> {
  const table = await readFile('/proc/self/mountinfo', 'latin1');
  return table
    .trimEnd()
    .split('\n')
    .map((line) => {
      const fields = line.split(' ').map(unescapeField);
      const [root = '', target = ''] = fields.slice(3);
      return { root, target, source: fields[fields.indexOf('-', 6) + 2] ?? '' };
    });
}

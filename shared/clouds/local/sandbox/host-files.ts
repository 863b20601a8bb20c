// Which of the host's files a sandbox sees. All else is out of its sight.

import { execFile } from 'node:child_process';
import { lstatSync, readdirSync, readlinkSync, realpathSync, type Stats } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { SYSTEM_PATH } from '../../../contract/host/machine-directory.ts';
import { readMounts } from '../../../contract/host/mounts.ts';
import { isWithin } from '../../../contract/values/mount-point.ts';

/** The package database is here since it describes /usr. /etc is copied. */
const SYSTEM = ['/usr', '/opt', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/var/lib/dpkg'];

/** Appears in the sandbox at the same path: a directory under a writable layer, a file read-only. */
export type Shown = { path: string } & ({ as: 'layer' | 'file' } | { as: 'link'; target: string });

/** Whether any user of the host could read it. A controller that is root shows no more than another would. */
export function isPublic(stats: Stats): boolean {
  if (stats.isDirectory()) return (stats.mode & 0o005) === 0o005;
  return stats.isSymbolicLink() || (stats.isFile() && (stats.mode & 0o004) !== 0);
}

/** `hidden` are directories to leave out even if they lie among the system's, as a home in /opt does. */
export async function shownFiles(hidden: string[]): Promise<Shown[]> {
  // The kernel lets no ordinary user put a layer over a directory that has mounts within it.
  const obstacles = [...hidden, ...(await readMounts()).map(({ target }) => target)];
  const show = (path: string): Shown[] => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats || !isPublic(stats) || hidden.includes(path)) return [];
    if (stats.isSymbolicLink()) return [{ path, as: 'link', target: readlinkSync(path) }];
    if (stats.isFile()) return [{ path, as: 'file' }];
    if (!obstacles.some((each) => each.startsWith(`${path}/`))) return [{ path, as: 'layer' }];
    return readdirSync(path).flatMap((name) => show(join(path, name)));
  };
  const system = SYSTEM.flatMap(show);
  const isUnseen = (path: string): boolean => !system.some((each) => isWithin(realpathSync(path), each.path));
  const node = isUnseen(process.execPath) ? (await filesOfNode()).filter(isUnseen) : [];
  return [...system, ...node.map((path): Shown => ({ path, as: 'file' }))];
}

/** The agent runs on this Node, which may be in the user's home. */
async function filesOfNode(): Promise<string[]> {
  const env = { PATH: SYSTEM_PATH.join(':') };
  // It fails for a static build, which has no libraries.
  const { stdout } = await promisify(execFile)('ldd', [process.execPath], { env }).catch(() => ({
    stdout: '',
  }));
  const libraries = [...stdout.matchAll(/(?:=> |^\s*)(\/.*) \(0x/gm)].map(([, path = '']) => resolve(path));
  return [process.execPath, ...libraries];
}

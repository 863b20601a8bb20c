// A sandbox's files, in its machine's directory:
//   root/      all that the machine has of its own. Its system directories are overlays of these on the host's.
//   work/      the overlays' scratch space
//   handover/  a mount point for each attached volume
// These functions run only while the sandbox is down, so no hook can swap a path under them.

import {
  chmodSync,
  existsSync,
  lchownSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { withParents } from '../../../contract/host/files.ts';
import { isHostRoot, SANDBOX_ID, sandboxRoot } from '../../../contract/host/sandbox.ts';
import { parseJson } from '../../../contract/text/json.ts';
import { isPublic, type Shown } from './host-files.ts';

const OWN_DIRECTORIES = {
  home: 0o755,
  mnt: 0o755,
  root: 0o700,
  srv: 0o755,
  tmp: 0o1777,
  var: 0o755,
  'var/cache': 0o755,
  'var/lib': 0o755,
  'var/log': 0o755,
  'var/tmp': 0o1777,
};

/** The parts of /sys that describe hardware. The rest controls the host. */
export const HARDWARE = ['block', 'bus', 'class', 'dev', 'devices'].map((name) => `/sys/${name}`);

/** Hooks can add files this many levels down a system directory, as in /usr/local/bin. Deeper ones are root's. */
const WRITABLE_DEPTH = 2;

const placeholders = z.array(z.string()).catch([]);

/** Makes the machine's root, all at once. `furnish` adds to it while it is still a draft. */
export function makeRoot(location: string, furnish?: (root: string) => void): void {
  const draft = `${sandboxRoot(location)}.draft`;
  rmSync(draft, { recursive: true, force: true });
  makeDirectory(draft);
  for (const [path, mode] of Object.entries(OWN_DIRECTORIES)) makeDirectory(join(draft, path), mode);
  makeLink(join(draft, 'var/run'), '/run');
  makeLink(join(draft, 'var/lock'), '/run/lock');
  furnish?.(draft);
  renameSync(draft, sandboxRoot(location));
}

/** A copy, since an ordinary user could change no file of root's even under a layer, and charms edit /etc. */
export function copyEtc(root: string, hostname: string, hidden: string[]): void {
  const own: Record<string, string> = {
    '/etc/hostname': `${hostname}\n`,
    '/etc/hosts': `127.0.0.1 localhost\n127.0.0.1 ${hostname}\n${readIfPresent('/etc/hosts')}`,
    '/etc/fstab': '',
  };
  const copy = (path: string): void => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats || !isPublic(stats) || path in own || hidden.includes(path)) return;
    if (stats.isSymbolicLink()) makeLink(join(root, path), readlinkSync(path));
    else if (stats.isFile())
      makeFile(join(root, path), readFileSync(path), stats.mode & 0o111 ? 0o755 : 0o644);
    else {
      makeDirectory(join(root, path));
      for (const name of readdirSync(path)) copy(join(path, name));
    }
  };
  copy('/etc');
  for (const [path, content] of Object.entries(own)) makeFile(join(root, path), content);
}

/**
 * Before each boot. Gives what is to be mounted, without any file that the machine has its own version of.
 * A hook may have left a link where a directory is needed, and that is replaced.
 */
export function prepareMounts(location: string, shown: Shown[]): Shown[] {
  const root = sandboxRoot(location);
  for (const folder of ['handover', 'stage', 'work'])
    if (!existsSync(join(location, folder))) makeDirectory(join(location, folder));
  for (const path of ['/dev', '/proc', '/run', ...HARDWARE]) ensureDirectory(root, path);
  // What the host shows can change between boots, and a placeholder from the last one would hide the host's file.
  const list = join(location, 'placeholders.json');
  for (const path of placeholders.parse(parseJson(readIfPresent(list)))) {
    const stats = lstatSync(reach(root, path), { throwIfNoEntry: false });
    if (stats?.isSymbolicLink() || (stats?.isFile() && stats.size === 0)) rmSync(join(root, path));
  }
  const used = shown.filter(
    ({ as, path }) => as === 'layer' || !lstatSync(reach(root, path), { throwIfNoEntry: false }),
  );
  writeFileSync(list, JSON.stringify(used.flatMap(({ as, path }) => (as === 'layer' ? [] : path))));
  for (const each of used) {
    if (each.as === 'link') makeLink(join(root, each.path), each.target);
    else if (each.as === 'file') makeFile(join(root, each.path), '');
    else makeLayer(location, each.path);
  }
  // Often a link into the host's /run, and it changes with the network.
  makeFile(cleared(reach(root, '/etc/resolv.conf')), readIfPresent('/etc/resolv.conf'));
  // The sandbox's user finishes the boot from here. The directories above stay closed to it.
  if (isHostRoot()) chmodSync(location, 0o711);
  return used;
}

/** The overlay's own directory for a layer, relative to the machine's directory. */
export function workDirectoryOf(path: string): string {
  return `work/${encodeURIComponent(path.slice(1))}`;
}

/** A directory that the machine has too is its own to write in, though it still shows the host's files. */
function makeLayer(location: string, layer: string): void {
  const root = sandboxRoot(location);
  const mirror = (directory: string, depth: number): void => {
    for (const entry of depth > 0 ? readdirSync(directory, { withFileTypes: true }) : []) {
      const path = join(directory, entry.name);
      if (!entry.isDirectory() || !isPublic(lstatSync(path))) continue;
      const own = lstatSync(join(root, path), { throwIfNoEntry: false });
      if (!own) makeDirectory(join(root, path));
      if (!own || own.isDirectory()) mirror(path, depth - 1);
    }
  };
  ensureDirectory(root, layer);
  mirror(layer, WRITABLE_DEPTH);
  const work = join(location, workDirectoryOf(layer));
  if (!existsSync(work)) makeDirectory(work);
}

/** Gives where a path of the machine is on the host, once no link lies on the way there. */
function reach(root: string, path: string): string {
  ensureDirectory(root, dirname(path));
  return join(root, path);
}

function ensureDirectory(root: string, path: string): void {
  for (const each of withParents([path.slice(1)]))
    if (!lstatSync(join(root, each), { throwIfNoEntry: false })?.isDirectory())
      makeDirectory(cleared(join(root, each)));
}

function readIfPresent(path: string): string {
  return existsSync(path) ? readFileSync(path, 'utf8') : '';
}

function cleared(path: string): string {
  rmSync(path, { recursive: true, force: true });
  return path;
}

function makeDirectory(path: string, mode = 0o755): void {
  mkdirSync(path);
  handOver(path, mode);
}

function makeFile(path: string, content: string | Buffer, mode = 0o644): void {
  writeFileSync(path, content, { flag: 'wx' });
  handOver(path, mode);
}

function makeLink(path: string, target: string): void {
  symlinkSync(target, path);
  handOver(path);
}

/** The mode is set apart from the creation, which the user's umask would narrow. */
function handOver(path: string, mode?: number): void {
  if (mode !== undefined) chmodSync(path, mode);
  if (isHostRoot()) lchownSync(path, SANDBOX_ID, SANDBOX_ID);
}

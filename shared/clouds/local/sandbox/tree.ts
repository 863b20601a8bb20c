// A sandbox's files, in its machine's directory:
//   root/      what the machine sees as /
//   layers/    what it has written over each of the host's system directories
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
import { withParents } from '../../../contract/host/files.ts';
import { isHostRoot, SANDBOX_ID, sandboxRoot } from '../../../contract/host/sandbox.ts';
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
    '/etc/hosts': `127.0.0.1 localhost\n127.0.0.1 ${hostname}\n${readHostFile('/etc/hosts')}`,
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

/** Before each boot. A hook may have left a link where something is to be mounted, so anything unexpected is replaced. */
export function prepareMounts(location: string, shown: Shown[]): void {
  const root = sandboxRoot(location);
  const ensureDirectory = (path: string): void => {
    for (const each of withParents([path.slice(1)]))
      if (!lstatSync(join(root, each), { throwIfNoEntry: false })?.isDirectory())
        makeDirectory(cleared(join(root, each)));
  };
  const replace = (path: string): string => {
    ensureDirectory(dirname(path));
    return cleared(join(root, path));
  };
  for (const path of ['/dev', '/proc', '/run', ...HARDWARE]) ensureDirectory(path);
  for (const each of shown) {
    if (each.as === 'link') makeLink(replace(each.path), each.target);
    else if (each.as === 'file') makeFile(replace(each.path), '');
    else {
      ensureDirectory(each.path);
      makeLayer(join(location, layerOf(each.path)), each.path);
    }
  }
  // Often a link into the host's /run, and it changes with the network.
  makeFile(replace('/etc/resolv.conf'), readHostFile('/etc/resolv.conf'));
  for (const folder of ['handover', 'stage'])
    if (!existsSync(join(location, folder))) makeDirectory(join(location, folder));
  // The sandbox's user finishes the boot from here. The directories above stay closed to it.
  if (isHostRoot()) chmodSync(location, 0o711);
}

/** Relative to the machine's directory, and with no character that means something in a mount option. */
export function layerOf(path: string): string {
  return `layers/${encodeURIComponent(path.slice(1))}`;
}

/** A directory that exists in the layer is the machine's own, though it still shows the host's files. */
function makeLayer(layer: string, path: string): void {
  if (existsSync(join(layer, 'work'))) return;
  const mirror = (from: string, to: string, depth: number): void => {
    makeDirectory(to);
    for (const entry of depth > 0 ? readdirSync(from, { withFileTypes: true }) : [])
      if (entry.isDirectory() && isPublic(lstatSync(join(from, entry.name))))
        mirror(join(from, entry.name), join(to, entry.name), depth - 1);
  };
  mkdirSync(cleared(layer), { recursive: true });
  mirror(path, join(layer, 'upper'), WRITABLE_DEPTH);
  makeDirectory(join(layer, 'work'));
}

function readHostFile(path: string): string {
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

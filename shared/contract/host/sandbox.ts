// How the host finds and enters a local machine's sandbox. shared/clouds/local/sandbox/ makes one.

import { readlink } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { HOST } from '../host-paths.ts';
import { exists } from './files.ts';
import { listProcesses } from './processes.ts';

/**
 * Whom a sandbox runs as when its controller is root, since the host trusts root's id even from within namespaces.
 * Distributions give this id to nobody, and it exists in a container that has only 65,536.
 */
export const SANDBOX_ID = 65_530;

/** The host's pids of a running sandbox. */
export interface Sandbox {
  /** Stays outside, in a mount namespace that sees the host, from which volumes are handed in. */
  keeper: number;
  /** The sandbox's first process. All others end with it. */
  init: number;
}

export function isHostRoot(): boolean {
  return process.getuid?.() === 0;
}

/** The machine's own files. Its hooks control all of this tree, so the host follows no link within it. */
export function sandboxRoot(location: string): string {
  return join(location, 'root');
}

export function isSandbox(location: string): Promise<boolean> {
  return exists(sandboxRoot(location));
}

/** The mount point through which a volume reaches the sandbox. */
export function handoverPath(location: string, volume: string): string {
  return join(location, 'handover', volume);
}

/** The agent's directory, as a path within the sandbox. */
export function innerDirectory(location: string): string {
  return `${HOST.root}/${basename(location)}`;
}

export function sandboxTag(location: string, role: 'keeper' | 'launcher'): string {
  return join(location, `${role}.mark`);
}

export async function findSandbox(location: string): Promise<Sandbox | undefined> {
  const all = await listProcesses();
  const host = await readlink('/proc/self/ns/pid');
  // A hook can give itself any tag, but it cannot leave its pid namespace.
  const outside = async (role: 'keeper' | 'launcher'): Promise<number | undefined> => {
    for (const { pid } of all.filter(({ tag }) => tag === sandboxTag(location, role)))
      if ((await readlink(`/proc/${pid}/ns/pid`).catch(() => undefined)) === host) return pid;
  };
  const [keeper, launcher] = await Promise.all([outside('keeper'), outside('launcher')]);
  const init = all.find(({ parent }) => parent === launcher)?.pid;
  return keeper === undefined || init === undefined ? undefined : { keeper, init };
}

/** Words that run a command as the sandbox's user. */
export function asSandboxUser(...options: string[]): string[] {
  const ids = [`--reuid=${SANDBOX_ID}`, `--regid=${SANDBOX_ID}`, '--clear-groups'];
  return isHostRoot() ? ['setpriv', ...ids, ...options] : [];
}

/** Words that run a command within the sandbox, as its root. The command is the sandbox's own, and is not trusted. */
export function entering({ init }: Sandbox): string[] {
  const namespaces = ['--user', '--mount', '--pid', '--uts', '--ipc'];
  return [...asSandboxUser(), 'nsenter', `--target=${init}`, ...namespaces, '--preserve-credentials', '--'];
}

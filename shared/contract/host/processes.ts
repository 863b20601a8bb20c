import { readdir, readFile, readlink } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { hasCode } from '../errors.ts';
import { deletedTag, parseStat, variableIn } from './proc.ts';

// A process is known as ours by its tag, a path within its machine's directory, and never by a stored pid.
// It inherits the tag in two ways, because some daemons overwrite their environment and others close their files.

export const TAG_VARIABLE = 'WISP_PROCESS_MARK';
/**
 * The descriptor that carries the tag, above those that shells use. Its file is deleted, so no other process can open
 * it.
 */
export const TAG_DESCRIPTOR = 19;

export interface HostProcess {
  pid: number;
  parent: number;
  session: number;
  tag: string | undefined;
}

export type TagTest = (tag: string) => boolean;

const ENDING_TIMEOUT_MS = 10_000;

export function taggedWithin(directory: string): TagTest {
  return (tag) => tag.startsWith(`${directory}/`);
}

/** Every live process but this one. */
export async function listProcesses(): Promise<HostProcess[]> {
  if (process.platform !== 'linux') throw new Error('machines and their agents run only on Linux');
  const pids = (await readdir('/proc')).map(Number).filter((pid) => pid > 0 && pid !== process.pid);
  return (await pMap(pids, describe, { concurrency: 16 })).filter((found) => found !== undefined);
}

/** Kills the tagged processes with their descendants and sessions, and waits until they are gone. */
export function endProcesses(isOurs: TagTest): Promise<void> {
  const sessions = new Set<number>();
  return endSelected((all) => withRelatives(all, isOurs, sessions));
}

/** Selects again after each kill, since a process may have forked in between. */
export async function endSelected(select: (all: HostProcess[]) => HostProcess[]): Promise<void> {
  const deadline = performance.now() + ENDING_TIMEOUT_MS;
  for (;;) {
    const pids = select(await listProcesses()).map(({ pid }) => pid);
    if (pids.length === 0) return;
    const refused = pids.filter((pid) => !kill(pid));
    if (refused.length === pids.length) throw new Error(`not permitted to end process ${refused.join(', ')}`);
    if (performance.now() > deadline) throw new Error(`process ${pids.join(', ')} still runs after SIGKILL`);
    await sleep(5);
  }
}

function withRelatives(all: HostProcess[], isOurs: TagTest, sessions: Set<number>): HostProcess[] {
  const living = new Set([process.pid, ...all.map(({ pid }) => pid)]);
  const found = new Map(all.filter(({ tag }) => tag && isOurs(tag)).map((each) => [each.pid, each]));
  // A map's iterator also visits entries that are added during the loop, so this finds all descendants.
  for (const { pid, session } of found.values()) {
    // A session counts as ours only if its leader is ours or has exited.
    if (session > 0 && (found.has(session) || !living.has(session))) sessions.add(session);
    for (const other of all)
      if (other.parent === pid || sessions.has(other.session)) found.set(other.pid, other);
  }
  return all.filter(({ pid, session }) => found.has(pid) || sessions.has(session));
}

async function describe(pid: number): Promise<HostProcess | undefined> {
  const family = parseStat(await readFile(`/proc/${pid}/stat`, 'utf8').catch(outOfSight));
  return family && { pid, ...family, tag: await readTag(pid) };
}

async function readTag(pid: number): Promise<string | undefined> {
  return (
    variableIn(await readFile(`/proc/${pid}/environ`, 'utf8').catch(outOfSight), TAG_VARIABLE) ??
    deletedTag(await readlink(`/proc/${pid}/fd/${TAG_DESCRIPTOR}`).catch(outOfSight))
  );
}

/** For `catch`: a file under /proc reads as empty if its process has ended or is another user's. */
function outOfSight(error: NodeJS.ErrnoException): string {
  if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes(error.code ?? '')) return '';
  throw error;
}

function kill(pid: number): boolean {
  try {
    process.kill(pid, 'SIGKILL');
    return true;
  } catch (error) {
    return hasCode(error, 'ESRCH');
  }
}

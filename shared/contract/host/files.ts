import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { lstat, open, readFile, rename, rm, rmdir, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';

/** For `catch`: gives undefined when the path does not exist. */
export function ifMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return undefined;
  throw error;
}

/** True of a link that leads nowhere, too. */
export async function exists(path: string): Promise<boolean> {
  return (await lstat(path).catch(ifMissing)) !== undefined;
}

/** Gives relative paths with all of their parent directories, each after its own parents. */
export function withParents(paths: string[]): Set<string> {
  return new Set(
    paths.flatMap((path) => path.split('/').map((_, end, parts) => join(...parts.slice(0, end + 1)))),
  );
}

/** Makes the directory's own entries survive a power cut: what was made, renamed or deleted in it. */
export async function syncDirectory(path: string): Promise<void> {
  const directory = await open(path, 'r');
  await directory.sync().finally(() => directory.close());
}

/**
 * Gives the first directory that it had to make. It is synchronous because Node 20's asynchronous `mkdir` reports a
 * full disk as ENOENT.
 */
export function makeDirectories(path: string, mode?: number): string | undefined {
  return mkdirSync(path, { recursive: true, mode });
}

/** Makes a directory and any missing parents, for their owner alone, so that they survive a power cut. */
export async function makePrivateDirectory(path: string): Promise<void> {
  const first = makeDirectories(resolve(path), 0o700);
  if (first === undefined) return;
  for (let made = resolve(path); made.startsWith(first); made = dirname(made))
    await syncDirectory(dirname(made));
}

/** Writes nothing if the file is right already. A reader sees the old content or the new, and the new survives a power cut. */
export async function ensureFile(path: string, content: string | Buffer, mode = 0o600): Promise<void> {
  if ((await readFile(path).catch(ifMissing))?.equals(Buffer.from(content))) return;
  await makePrivateDirectory(dirname(path));
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    await writeFile(draft, content, { mode, flush: true });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
  await syncDirectory(dirname(path));
}

/** Deletes a tree so that it stays deleted after a power cut. Use it before reporting that something is gone. */
export async function removeForGood(path: string): Promise<void> {
  await removeTree(path);
  await syncDirectory(dirname(path)).catch(ifMissing);
}

export async function removeIfEmpty(folder: string): Promise<void> {
  await rmdir(folder).catch((error: NodeJS.ErrnoException) => {
    // A folder may be a mount point.
    if (error.code !== 'ENOTEMPTY' && error.code !== 'EBUSY') ifMissing(error);
  });
}

export function removeTree(path: string): Promise<void> {
  // Node reports a file that may not be deleted as "not a directory", where rm names the real cause.
  return rm(path, { recursive: true, force: true }).catch(() => removeWithRm(path));
}

/**
 * Also removes directories that their owner made read-only, as Go's module cache is. Unlike Node, rm cannot be led out
 * of the tree by a process that swaps a directory for a link meanwhile.
 */
export async function removeWithRm(path: string): Promise<void> {
  if ((await runForFault('rm', '-rf', '--', path)) === undefined) return;
  if (process.getuid?.() !== 0 && (await lstat(path).catch(ifMissing))?.isDirectory())
    await runForFault('chmod', '-R', 'u+rwX', '--', path);
  const fault = await runForFault('rm', '-rf', '--', path);
  if (fault !== undefined) throw new Error(fault.replace(/^rm: /, ''));
}

/** Runs a command, and gives the first line of its complaint if it fails. */
export function runForFault(command: string, ...args: string[]): Promise<string | undefined> {
  return new Promise((settle) => {
    execFile(command, args, { env: { PATH: process.env.PATH, LC_ALL: 'C' } }, (error, _, complaint) =>
      settle(error ? complaint.split('\n')[0] || error.message : undefined),
    );
  });
}

// What a unit's charm directory should hold, so that damage is noticed before a hook runs from it.

import { lstatSync } from 'node:fs';
import { readFile, readlink } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { fingerprintOf } from '../shared/contract/host/download.ts';
import { ensureFile, ifMissing } from '../shared/contract/host/files.ts';
import { parseJson } from '../shared/contract/text/json.ts';

/** Always restored, even if a hook deleted or emptied them, because a missing or empty hook counts as a success. */
const VITAL = /^(?:dispatch|metadata\.yaml|hooks\/[^/]+)$/;
/** Python rewrites its bytecode cache at any time, even from a daemon. */
const UNCHECKED = /(?:^|\/)__pycache__\//;

/**
 * `stamp` is the size and ctime: while it holds, the file is not hashed again. `content` is the kind and hash,
 * or empty for an empty file.
 */
const checkedFile = z.object({ path: z.string(), stamp: z.string(), content: z.string() });
export type CheckedFile = z.infer<typeof checkedFile>;

/** Exists only while the directory holds the whole of one charm. Wisp 0.1.0 listed no `files`. */
const receipt = z.object({
  format: z.literal(1),
  sha256: z.string(),
  files: z.array(checkedFile).optional(),
});
export type Receipt = z.infer<typeof receipt>;

export function receiptPath(unitDirectory: string): string {
  return join(unitDirectory, 'charm.json');
}

export function readReceipt(unitDirectory: string): Promise<Receipt | undefined> {
  return readRecord(receiptPath(unitDirectory), receipt);
}

export function writeReceipt(unitDirectory: string, sha256: string, files: CheckedFile[]): Promise<void> {
  return ensureFile(receiptPath(unitDirectory), JSON.stringify({ format: 1, sha256, files }));
}

export async function readRecord<Value>(path: string, schema: z.ZodType<Value>): Promise<Value | undefined> {
  return schema.safeParse(parseJson(await readFile(path, 'utf8').catch(ifMissing))).data;
}

/** Reads each of these files and links. What is missing, or is something else, is left out. */
export function readFiles(directory: string, paths: Iterable<string>): Promise<Map<string, CheckedFile>> {
  const checked = [...paths].filter((path) => !UNCHECKED.test(path));
  return rereadFiles(
    directory,
    checked.map((path) => ({ path, stamp: '', content: '' })),
  );
}

/** As `readFiles`, but trusts what is known of a file whose stamp is the same. */
export async function rereadFiles(
  directory: string,
  known: CheckedFile[],
): Promise<Map<string, CheckedFile>> {
  const found = new Map<string, CheckedFile>();
  for (const file of known) {
    const now = await reread(join(directory, file.path), file).catch(ifUnreadable);
    if (now) found.set(file.path, now);
  }
  return found;
}

async function reread(path: string, known: CheckedFile): Promise<CheckedFile | undefined> {
  // A charm may have thousands of files, and a synchronous call takes a tenth of the time.
  const stats = lstatSync(path);
  if (!stats.isFile() && !stats.isSymbolicLink()) return undefined;
  const stamp = `${stats.size} ${stats.ctimeMs}`;
  if (stamp === known.stamp) return known;
  if (stats.isSymbolicLink()) return { ...known, stamp, content: `link ${await readlink(path)}` };
  const kind = stats.mode & 0o100 ? 'program' : 'file';
  return {
    ...known,
    stamp,
    content: stats.size === 0 ? '' : `${kind} ${(await fingerprintOf(path)).sha256}`,
  };
}

function ifUnreadable(error: NodeJS.ErrnoException): undefined {
  return ['EACCES', 'EIO', 'ELOOP'].includes(error.code ?? '') ? undefined : ifMissing(error);
}

export function changedFiles(expected: Iterable<CheckedFile>, found: Map<string, CheckedFile>): string[] {
  return [...expected]
    .filter(({ path, content }) => found.get(path)?.content !== content)
    .map(({ path }) => path);
}

/** Whether a vital file has gone, or lost its content. */
export function lacksVitalFile(expected: CheckedFile[], found: Map<string, CheckedFile>): boolean {
  return changedFiles(expected, found).some((path) => VITAL.test(path) && !found.get(path)?.content);
}

/** The files to go on checking. One that a hook has changed is no longer checked, unless it is vital. */
export function stillChecked(
  expected: Iterable<CheckedFile>,
  found: Map<string, CheckedFile>,
): CheckedFile[] {
  return [...expected].flatMap(({ path, content }) => {
    const file = found.get(path);
    return file && (file.content === content || VITAL.test(path)) ? [file] : [];
  });
}

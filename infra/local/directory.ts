import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode, WispError } from '../../shared/contract/errors.ts';
import { ensureFile } from '../../shared/contract/host/files.ts';

/**
 * The newest format of each file. That of `host.json` stands for the whole directory: its layout and its database.
 * Format 2 has `release`, which Wisp 0.1.0 would ignore, and so must not read.
 */
const FORMATS = { 'host.json': 2, 'tls.json': 1, 'pid.json': 1, 'secrets.json': 1 } as const;

/** The JSON files of a data directory. */
export interface DataFiles {
  'host.json': {
    /** The newest release that has run on the directory. Format 1 has none. */
    release?: string;
    port: number;
    parameters: Record<string, string>;
    listen?: string | undefined;
    lxdSocket?: string | undefined;
  };
  'tls.json': { host: string; port: number; key: string; cert: string };
  /** Written once the host holds `port`. Wisp 0.1.0 recorded no port. */
  'pid.json': { pid: number; port?: number };
  /** By logical id. */
  'secrets.json': { secrets: Record<string, string> };
}

export function logPath(directory: string): string {
  return join(directory, 'controller.log');
}

export async function readDataFile<Name extends keyof DataFiles>(
  directory: string,
  name: Name,
): Promise<DataFiles[Name] | undefined> {
  const path = join(directory, name);
  let content: (DataFiles[Name] & { format?: unknown }) | null;
  try {
    content = JSON.parse(await readFile(path, 'utf8'));
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    if (!(error instanceof SyntaxError)) throw error;
    throw new WispError('refused', `${path} is not valid JSON`, 'Restore it from a backup.');
  }
  const newest = FORMATS[name];
  if (!content || ![1, newest].includes(Number(content.format))) {
    throw new WispError(
      'refused',
      `${path} has format ${JSON.stringify(content?.format)}, and this release reads no format above ${newest}`,
      'Use the release of Wisp that wrote it, or a later one.',
    );
  }
  return content;
}

/** Replaces the file in one step. Only the process that has the directory's lock writes. */
export async function writeDataFile<Name extends keyof DataFiles>(
  directory: string,
  name: Name,
  content: DataFiles[Name],
): Promise<void> {
  await ensureFile(
    join(directory, name),
    `${JSON.stringify({ ...content, format: FORMATS[name] }, null, 2)}\n`,
  );
}

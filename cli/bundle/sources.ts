import { readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { CharmArchive } from '../../shared/contract/charm/archive.ts';
import { hasCode, WispError } from '../../shared/contract/errors.ts';
import { exists } from '../../shared/contract/host/files.ts';
import { formatBytes, LIMITS } from '../../shared/contract/limits.ts';
import { YAML_BYTES } from '../../shared/contract/text/yaml.ts';
import { isLocalCharm, refuseAmbiguous } from '../charm/reference.ts';
import type { CharmChoice } from '../charm/resolve.ts';
import type { ModelConnection } from '../connection.ts';
import type { Bundle } from './bundle.ts';
import { fetchBundle } from './fetch.ts';
import type { Findings } from './findings.ts';
import { readBundle } from './read.ts';
import type { Source } from './tree.ts';

const BUNDLE_FILE = 'bundle.yaml';
const YAML_NAME = /\.ya?ml$/i;

/** Gives nothing when the path or the name is not a bundle's, and so may be a charm's. */
export async function findBundle(
  connection: ModelConnection,
  reference: string,
  choice: Omit<CharmChoice, 'charm'>,
  signal: AbortSignal,
): Promise<Source | undefined> {
  if (YAML_NAME.test(reference)) return fileSource(reference);
  if (!isLocalCharm(reference)) {
    refuseAmbiguous(reference);
    const content = await fetchBundle(connection, { ...choice, charm: reference }, signal);
    return content && { name: `${BUNDLE_FILE} of ${reference}`, content };
  }
  if (/\.(?:bundle|zip)$/i.test(reference)) return archiveSource(reference);
  const inside = join(reference, BUNDLE_FILE);
  // A charm's source tree often has a bundle for its tests.
  return (await exists(inside)) &&
    !(await exists(join(reference, 'metadata.yaml'))) &&
    !(await exists(join(reference, 'dispatch')))
    ? fileSource(inside)
    : undefined;
}

/** Throws, with all that has been found, if the files cannot be read at all. */
export function loadBundle(base: Source, overlays: string[], findings: Findings): Bundle {
  const sources = overlays.flatMap((path) => findings.attempt(undefined, () => fileSource(path)) ?? []);
  const readFile = (path: string): Buffer => readLimited(path, LIMITS.configBytes);
  const bundle = sources.length === overlays.length && readBundle([base, ...sources], { findings, readFile });
  if (bundle) return bundle;
  throw findings.toError();
}

function fileSource(path: string): Source {
  return { name: path, content: readLimited(path, YAML_BYTES), directory: dirname(resolve(path)) };
}

async function archiveSource(path: string): Promise<Source | undefined> {
  if (!(await exists(path))) return undefined;
  return CharmArchive.using(path, async (archive) => {
    const entry = archive.layout.find(BUNDLE_FILE);
    if (entry?.kind !== 'file' || archive.layout.has('metadata.yaml')) return undefined;
    refuseLarger(BUNDLE_FILE, entry.size, YAML_BYTES);
    return { name: `${BUNDLE_FILE} of ${path}`, content: await archive.read(entry) };
  });
}

function readLimited(path: string, limit: number): Buffer {
  try {
    const stats = statSync(path);
    // A pipe, as in `--overlay <(...)`, has an end. A device may have none.
    if (!stats.isFile() && !stats.isFIFO()) throw new WispError('invalid-request', `${path} is not a file`);
    refuseLarger(path, stats.size, limit);
    return readFileSync(path);
  } catch (error) {
    throw hasCode(error, 'ENOENT') ? new WispError('not-found', `${path} does not exist`) : error;
  }
}

function refuseLarger(name: string, size: number, limit: number): void {
  if (size > limit) throw new WispError('too-large', `${name} is larger than ${formatBytes(limit)}`);
}

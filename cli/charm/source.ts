import { existsSync } from 'node:fs';
import { mkdtemp, readdir, readFile, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { CharmDescription } from '../../shared/contract/api/schemas/charm.ts';
import { CharmArchive } from '../../shared/contract/charm/archive.ts';
import {
  type CharmEntry,
  type CharmLayout,
  checkArchiveSize,
  refuse,
} from '../../shared/contract/charm/layout.ts';
import { checkCharm } from '../../shared/contract/charm/rules.ts';
import { messageOf, WispError } from '../../shared/contract/errors.ts';
import { fingerprintOf } from '../../shared/contract/host/download.ts';
import { formatBytes } from '../../shared/contract/limits.ts';
import { quote } from '../../shared/contract/text/words.ts';
import { YAML_BYTES, YamlFile } from '../../shared/contract/text/yaml.ts';
import { readActions } from './actions.ts';
import { readLxdProfile } from './lxd-profile.ts';
import { readCharmcraftOptions, readConfigOptions, readMetadata } from './metadata.ts';
import { listDirectory, packDirectory } from './pack.ts';
import { type Platform, readPlatform } from './platform.ts';

interface DescribedCharm {
  description: CharmDescription;
  platform: Platform;
}

export interface OpenedCharm extends DescribedCharm {
  archivePath: string;
  sha256: string;
  size: number;
  /** Deletes the archive if it was made here. */
  dispose(): Promise<void>;
}

/** Reads and checks a charm's directory or .charm file, and gives an archive that is ready to upload. */
export async function openCharm(path: string): Promise<OpenedCharm> {
  const stats = await stat(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT' && error.code !== 'ENOTDIR') return unreadable(error);
    throw new WispError(
      'not-found',
      `${quote(path)} does not exist`,
      "Give a charm's directory or .charm file.",
    );
  });
  if (stats.isDirectory()) return openDirectory(resolve(path)).catch(unreadable);
  if (!stats.isFile()) refuse(`${quote(path)} is neither a directory nor a .charm file`);
  checkArchiveSize(stats.size);
  return openArchive(resolve(path)).catch(unreadable);
}

async function openArchive(path: string): Promise<OpenedCharm> {
  const charm = await CharmArchive.using(path, async (archive) => {
    const described = await describe(archive.layout, (entry) => archive.read(entry));
    await archive.verify();
    return described;
  });
  return { ...charm, archivePath: path, ...(await fingerprintOf(path)), dispose: async () => {} };
}

async function openDirectory(directory: string): Promise<OpenedCharm> {
  // Asked first, so that a wrong path such as a home directory is not walked.
  const top = new Set(await readdir(directory));
  if (!top.has('metadata.yaml') && !top.has('charmcraft.yaml')) notACharm();
  // Before the walk: unbuilt source often holds a virtual environment, whose links would give a less helpful error.
  checkPacked({ has: (path) => existsSync(join(directory, path)) });
  const layout = await listDirectory(directory);
  const charm = await describe(layout, (entry) => readFile(join(directory, entry.path)));
  const scratch = await mkdtemp(join(tmpdir(), 'wisp-charm-'));
  const dispose = (): Promise<void> => rm(scratch, { recursive: true, force: true });
  try {
    const archive = join(scratch, `${charm.description.name}.charm`);
    await packDirectory(directory, layout, archive);
    return { ...charm, archivePath: archive, ...(await fingerprintOf(archive)), dispose };
  } catch (error) {
    await dispose();
    throw error;
  }
}

async function describe<Entry extends CharmEntry>(
  layout: CharmLayout<Entry>,
  read: (entry: Entry) => Promise<Buffer>,
): Promise<DescribedCharm> {
  const open = async (name: string): Promise<YamlFile | undefined> => {
    const entry = layout.find(name);
    if (!entry && !layout.has(name)) return undefined;
    if (entry?.kind !== 'file') refuse(`${name} is not a file`);
    if (entry.size > YAML_BYTES) {
      throw new WispError('too-large', `${name} is larger than ${formatBytes(YAML_BYTES)}`);
    }
    return new YamlFile(await read(entry), name);
  };
  const charm = await describeFiles(open);
  checkPacked(layout);
  return charm;
}

/** `open` gives one of the charm's YAML files, if the charm has it. */
export async function describeFiles(
  open: (name: string) => Promise<YamlFile | undefined>,
): Promise<DescribedCharm> {
  const metadata = (await open('metadata.yaml')) ?? (await open('charmcraft.yaml')) ?? notACharm();
  const declared = readMetadata(metadata);
  const config = await open('config.yaml');
  const charmcraft = config ? undefined : await open('charmcraft.yaml');
  const options = config ? readConfigOptions(config) : charmcraft ? readCharmcraftOptions(charmcraft) : {};
  const actionsFile = await open('actions.yaml');
  const declaring = actionsFile ?? (await open('charmcraft.yaml'));
  const actions = declaring && readActions(declaring, actionsFile ? undefined : 'actions');
  const profileFile = await open('lxd-profile.yaml');
  const lxdProfile = profileFile && readLxdProfile(profileFile);
  const description = { ...declared, options, actions, ...(lxdProfile && { lxdProfile }) };
  checkCharm(description);
  return { description, platform: readPlatform(metadata, await open('manifest.yaml')) };
}

/** Deploying unbuilt source would seem to work, since a missing hook counts as success. */
function checkPacked(layout: Pick<CharmLayout, 'has'>): void {
  if (layout.has('dispatch') || layout.has('hooks')) return;
  if (!layout.has('charmcraft.yaml') && !layout.has('src/charm.py')) return;
  throw new WispError(
    'invalid-request',
    'the charm has no dispatch file or hooks directory, so it must be packed first',
    'Run "charmcraft pack" and deploy the .charm file.',
  );
}

function notACharm(): never {
  refuse('there is no metadata.yaml or charmcraft.yaml at the top of the charm');
}

function unreadable(error: unknown): never {
  if (error instanceof WispError) throw error;
  refuse(messageOf(error));
}

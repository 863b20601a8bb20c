import { stat } from 'node:fs/promises';
import type { CharmDescription } from '../../shared/contract/api/schemas/charm.ts';
import type {
  CharmResourceReport,
  CharmResourceUpload,
} from '../../shared/contract/api/schemas/charm-resource.ts';
import type { CharmOrigin } from '../../shared/contract/api/schemas/origin.ts';
import { findDeclaredCharmResource } from '../../shared/contract/charm/charm-resources.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import { fingerprintOf } from '../../shared/contract/host/download.ts';
import { ifMissing } from '../../shared/contract/host/files.ts';
import { formatBytes, LIMITS } from '../../shared/contract/limits.ts';
import { Charmhub } from '../charmhub/client.ts';
import { findCharmResourceRevision, type Release } from '../charmhub/release.ts';
import type { ModelConnection } from '../connection.ts';
import { CommandError } from '../errors.ts';
import { withScratchFile } from './scratch.ts';
import { uploadFile } from './upload.ts';

/** For each charm resource by name: a file's path, or a revision on Charmhub. */
export type CharmResourceChoices = Record<string, string | number>;

type Released = Release['resources'][number];
export type CharmResourceSource = { name: string; path: string } | Released;

interface Charm {
  description: CharmDescription;
  origin: CharmOrigin;
}

/** Checks every choice, and transfers no file. As in Juju, a file that a user attached is never replaced unasked. */
export async function findCharmResources(
  connection: ModelConnection,
  { description, origin, released }: Charm & { released: Released[] },
  choices: CharmResourceChoices = {},
  attached: CharmResourceReport[] = [],
): Promise<CharmResourceSource[]> {
  const chosen: CharmResourceSource[] = [];
  for (const [name, choice] of Object.entries(choices)) {
    findDeclaredCharmResource(description, name);
    if (typeof choice === 'string') {
      chosen.push({ name, path: await checkFile(name, choice) });
    } else if (origin.source === 'charmhub') {
      chosen.push(
        await findCharmResourceRevision(await Charmhub.of(connection), origin, { name, revision: choice }),
      );
    } else {
      const hint = `Give a file's path, such as ./${choice}.`;
      throw new CommandError(
        `resource "${name}" has no revision ${choice}, because the charm is local`,
        hint,
      );
    }
  }
  const present = (name: string): CharmResourceReport | undefined =>
    attached.find((each) => each.name === name);
  const following = released.filter(
    ({ name }) =>
      description.resources?.some((declared) => declared.name === name) &&
      !Object.hasOwn(choices, name) &&
      present(name)?.origin !== 'upload',
  );
  const isAttached = (source: CharmResourceSource): boolean =>
    'download' in source &&
    present(source.name)?.revision === source.revision &&
    present(source.name)?.sha256 === source.download.sha256;
  return [...chosen, ...following].filter((source) => !isAttached(source));
}

async function checkFile(name: string, path: string): Promise<string> {
  const refuse = (cause: string): never => {
    throw new CommandError(`the file for resource "${name}", ${JSON.stringify(path)}, ${cause}`);
  };
  const stats = await stat(path)
    .catch(ifMissing)
    .catch((error) => refuse(`cannot be read (${messageOf(error)})`));
  if (!stats) return refuse('does not exist');
  if (!stats.isFile()) refuse('is not a regular file');
  if (stats.size > LIMITS.archiveBytes)
    refuse(`is larger than the limit of ${formatBytes(LIMITS.archiveBytes)}`);
  return path;
}

export async function uploadCharmResources(
  connection: ModelConnection,
  sources: CharmResourceSource[],
  signal: AbortSignal,
): Promise<CharmResourceUpload[]> {
  const uploads: CharmResourceUpload[] = [];
  for (const source of sources) {
    const { name } = source;
    const what = `resource "${name}"`;
    const send = async (archivePath: string): Promise<string> =>
      uploadFile(connection, what, { archivePath, ...(await fingerprintOf(archivePath)) }, signal);
    if ('path' in source) {
      uploads.push({ name, upload: await send(source.path) });
      continue;
    }
    const upload = await withScratchFile(async (path) => {
      await (await Charmhub.of(connection, signal)).download(what, source.download, path);
      return send(path);
    });
    uploads.push({ name, upload, revision: source.revision });
  }
  return uploads;
}

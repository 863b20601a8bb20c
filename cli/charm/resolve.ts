import type { CharmDescription } from '../../shared/contract/api/schemas/charm.ts';
import type { CharmOrigin } from '../../shared/contract/api/schemas/origin.ts';
import { YamlFile } from '../../shared/contract/text/yaml.ts';
import { preferredBase } from '../charmhub/base.ts';
import { Charmhub } from '../charmhub/client.ts';
import { findRelease, findReleasedResources, type Release } from '../charmhub/release.ts';
import type { ModelConnection } from '../connection.ts';
import { CommandError, UsageError } from '../errors.ts';
import { architectureOf } from './architecture.ts';
import { checkAssumptions, checkBase, type Platform } from './platform.ts';
import { charmhubName, isLocalCharm } from './reference.ts';
import { withScratchFile } from './scratch.ts';
import { describeFiles, type OpenedCharm, openCharm } from './source.ts';

export interface CharmChoice {
  /** A path, or a name on Charmhub. */
  charm: string;
  channel?: string | undefined;
  revision?: number | undefined;
  base?: string | undefined;
  /** The model's `default-base`. As in Juju, it stands for a `base` that is not given. */
  defaultBase?: string | undefined;
  /** The charm resources that were chosen, or are attached already. */
  supplied?: string[] | undefined;
  /** The application's constraints, whose `arch` overrides the model's. */
  constraints?: string | undefined;
  /** Overrides any `arch` constraint. */
  architecture?: string | undefined;
  /** Skips the charm's `assumes`, and unless `forceBase` is false takes a base that it does not list. */
  force?: boolean | undefined;
  forceBase?: boolean | undefined;
}

export interface ResolvedCharm {
  description: CharmDescription;
  origin: CharmOrigin;
  /** The base that was asked for, or else one that the charm lists. */
  base: string | undefined;
  /** Whether it was chosen with `--force`. */
  isForced?: boolean | undefined;
  /** The hash of its archive. The same files always give the same hash. */
  sha256: string;
  /** The charm resources that Charmhub released with it. */
  resources: Release['resources'];
  /** A charm from Charmhub is not downloaded until this is called. */
  withArchive<Result>(use: (archive: OpenedCharm) => Promise<Result>): Promise<Result>;
  /** Deletes what was packed. */
  dispose(): Promise<void>;
}

type Found = Omit<ResolvedCharm, 'base'> & { platform: Platform };

/** Finds and checks a charm, and changes nothing in the model. */
export async function resolveCharm(
  connection: ModelConnection,
  choice: CharmChoice,
  signal: AbortSignal,
): Promise<ResolvedCharm> {
  const { platform, ...charm } = await (isLocalCharm(choice.charm)
    ? fromPath(choice)
    : fromCharmhub(connection, choice, signal));
  try {
    const { base = choice.defaultBase, force, forceBase } = choice;
    if (!force) checkAssumptions(platform);
    if (base && !(forceBase ?? force)) checkBase(platform, base, baseHint(choice));
    return { ...charm, base: base ?? preferredBase(platform.bases), isForced: force };
  } catch (error) {
    await charm.dispose();
    throw error;
  }
}

function baseHint({ base, forceBase }: CharmChoice): string {
  if (base === undefined)
    return "That is the model's default-base. Give a base, or add --force to use it anyway.";
  return `Add ${forceBase === undefined ? '--force' : '--force-base'} to use it anyway.`;
}

async function fromPath({ charm, channel, revision }: CharmChoice): Promise<Found> {
  if (channel !== undefined || revision !== undefined) {
    throw new UsageError('a local charm has no channel or revision');
  }
  const opened = await openCharm(charm.replace(/^local:/, ''));
  return { ...opened, origin: { source: 'local' }, resources: [], withArchive: (use) => use(opened) };
}

async function fromCharmhub(
  connection: ModelConnection,
  choice: CharmChoice,
  signal: AbortSignal,
): Promise<Found> {
  const name = charmhubName(choice.charm);
  const hub = await Charmhub.of(connection, signal);
  const architecture = choice.architecture ?? (await architectureOf(connection, choice.constraints));
  const { base = choice.defaultBase, supplied = [] } = choice;
  // A charm that lacks the default base is still found, so that the refusal can list its bases.
  const anyBase = choice.base === undefined || (choice.forceBase ?? choice.force);
  const wanted = { ...choice, name, architecture, base, anyBase };
  const release = await findRelease(hub, wanted);
  const { description, platform } = await describeRelease(release);
  const declared = (description.resources ?? []).map((resource) => resource.name);
  const resources = await findReleasedResources(hub, wanted, release, { declared, supplied });
  const { channel, revision, download, bases } = release;
  return {
    description,
    platform: { ...platform, bases },
    origin: { source: 'charmhub', name, channel, revision, architecture },
    sha256: download.sha256,
    resources,
    withArchive: (use) =>
      withScratchFile(async (path) => {
        await hub.download(`revision ${revision} of "${name}"`, download, path);
        return use(await openCharm(path));
      }),
    dispose: async () => {},
  };
}

/** Reads the YAML files that Charmhub's reply includes, so that planning a bundle or a dry run needs no download. */
async function describeRelease(release: Release): ReturnType<typeof describeFiles> {
  if (release.type !== 'charm') throw new CommandError(`"${release.name}" is a bundle, not a charm`);
  const files: Record<string, string> = {
    'metadata.yaml': release['metadata-yaml'],
    'config.yaml': release['config-yaml'],
    'actions.yaml': release['actions-yaml'],
  };
  return describeFiles(async (file) =>
    files[file] ? new YamlFile(files[file], `${file} of ${release.name}`) : undefined,
  );
}

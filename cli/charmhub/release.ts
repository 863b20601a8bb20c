import { LIMITS } from '../../shared/contract/limits.ts';
import { groupBy } from '../../shared/contract/lists.ts';
import { cut } from '../../shared/contract/text/cut.ts';
import { listed } from '../../shared/contract/text/words.ts';
import { CommandError } from '../errors.ts';
import { formatBase, preferredBase, splitBase } from './base.ts';
import { formatChannel, onTrackOf, parseChannel } from './channel.ts';
import type { Charmhub } from './client.ts';
import type { HubBase, HubEntity, HubFault, HubOutcome } from './replies.ts';

export interface ReleaseChoice {
  name: string;
  architecture: string;
  channel?: string | undefined;
  revision?: number | undefined;
  base?: string | undefined;
  /** Takes the release for another base when there is none for this one. */
  anyBase?: boolean | undefined;
}

export interface Release extends Omit<HubEntity, 'bases'> {
  name: string;
  /** The channel that was asked for, with its track. */
  channel: string;
  /** Its bases for the architecture that was asked for. */
  bases: string[];
}

/** Asked with this base, Charmhub answers with the bases that it has. */
const UNKNOWN_BASE = { name: 'NA', channel: 'NA' };
export const DEFAULT_ARCHITECTURE = 'amd64';

export async function findRelease(hub: Charmhub, choice: ReleaseChoice): Promise<Release> {
  const { name, revision, architecture } = choice;
  const channel = channelOf(choice);
  const outcome =
    revision === undefined
      ? await askByChannel(hub, choice, channel)
      : await hub.release({ name, revision, base: null });
  const { charm, error } = outcome;
  if (!charm) throw explain(error, choice, channel);
  const bases = basesFor(architecture, charm.bases);
  if (bases.length === 0 && charm.bases.length > 0) {
    throw new CommandError(
      `revision ${charm.revision} of "${name}" is not built for ${architecture}`,
      infoHint(name),
    );
  }
  return { ...charm, name, bases, channel: onTrackOf(outcome['effective-channel'] || channel, channel) };
}

/**
 * Charmhub releases charm resources to a channel, and gives none when it is asked by revision. So the channel is asked
 * too, as Juju does. It may have no release only if each declared resource is `supplied` in some other way.
 */
export async function findReleasedResources(
  hub: Charmhub,
  choice: ReleaseChoice,
  { bases, resources }: Release,
  { declared, supplied }: { declared: string[]; supplied: string[] },
): Promise<Release['resources']> {
  if (choice.revision === undefined || declared.length === 0) return resources;
  const channel = channelOf(choice);
  const following = { ...choice, revision: undefined, base: choice.base ?? preferredBase(bases) };
  const { charm, error } = await askByChannel(hub, following, channel);
  if (charm) return charm.resources;
  if (declared.every((name) => supplied.includes(name))) return [];
  throw new CommandError(
    `resources come from a channel, and ${explain(error, following, channel).message}`,
    `Choose another channel, or a revision or file for each resource. ${infoHint(choice.name)}`,
  );
}

async function askByChannel(hub: Charmhub, choice: ReleaseChoice, channel: string): Promise<HubOutcome> {
  const { name, architecture } = choice;
  const ask = (base: string | undefined): Promise<HubOutcome> =>
    hub.release({ name, channel, base: { architecture, ...(base ? splitBase(base) : UNKNOWN_BASE) } });
  if (choice.base) {
    const outcome = await ask(choice.base);
    if (outcome.charm || !choice.anyBase) return outcome;
  }
  const probe = await ask(undefined);
  const offered = probe.error?.extra?.['default-bases'] ?? [];
  const base = preferredBase(basesFor(architecture, offered));
  return base ? ask(base) : probe;
}

function channelOf({ channel = 'stable' }: ReleaseChoice): string {
  return formatChannel(parseChannel(channel));
}

function basesFor(architecture: string, bases: HubBase[]): string[] {
  const fitting = bases.filter((base) => [architecture, 'all'].includes(base.architecture));
  return [...new Set(fitting.map(formatBase))];
}

function explain(fault: HubFault | null | undefined, choice: ReleaseChoice, channel: string): CommandError {
  const { name, revision, architecture, base } = choice;
  if (fault?.code === 'name-not-found') {
    const hint = `Run "wisp find ${name}" to search. For a local charm, give its path, such as ./${name}.`;
    return new CommandError(`Charmhub has no charm or bundle "${name}"`, hint);
  }
  if (
    !fault ||
    !/^(?:revision-not-found|channel-not-found|invalid-charm-(?:base|platform))$/.test(fault.code)
  ) {
    const said = cut(fault?.message ?? 'nothing', LIMITS.messageLength);
    return new CommandError(`Charmhub says of "${name}": ${said}`);
  }
  if (revision !== undefined)
    return new CommandError(`"${name}" has no revision ${revision}`, infoHint(name));
  const others = [...groupBy(fault.extra?.releases ?? [], (release) => release.channel)].flatMap(
    ([other, releases]) => {
      const bases = basesFor(
        architecture,
        releases.flatMap((release) => release.base ?? []),
      );
      return bases.length > 0 ? [`${other} (${bases.join(', ')})`] : [];
    },
  );
  return new CommandError(
    `"${name}" has no release in channel ${channel} for ${base ? `${base} on ` : ''}${architecture}`,
    others.length > 0 ? `It has releases in ${listed(others, 12)}.` : infoHint(name),
  );
}

function infoHint(name: string): string {
  return `Run "wisp info ${name}" to see its releases.`;
}

/** Finds a charm resource's revision other than the one that was released with the charm. */
export async function findCharmResourceRevision(
  hub: Charmhub,
  charm: { name: string; revision: number },
  wanted: { name: string; revision: number },
): Promise<HubEntity['resources'][number]> {
  const { name, revision } = charm;
  const outcome = await hub.release({ name, revision, base: null, 'resource-revisions': [wanted] });
  const found = outcome.charm?.resources.find(
    (each) => each.name === wanted.name && each.revision === wanted.revision,
  );
  if (found) return found;
  throw new CommandError(
    `Charmhub has no revision ${wanted.revision} of resource "${wanted.name}" of "${name}"`,
  );
}

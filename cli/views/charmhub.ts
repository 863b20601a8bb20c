import * as z from 'zod';
import { formatBytes } from '../../shared/contract/limits.ts';
import { groupBy } from '../../shared/contract/lists.ts';
import { writeJson } from '../../shared/contract/text/exact-json.ts';
import { YamlFile } from '../../shared/contract/text/yaml.ts';
import { formatBase } from '../charmhub/base.ts';
import { RISKS } from '../charmhub/channel.ts';
import type { HubInfo } from '../charmhub/replies.ts';
import { indent, sections, table } from '../output/table.ts';

export interface InfoFilter {
  track?: string | undefined;
  risk?: string | undefined;
  base?: string | undefined;
  arch?: string | undefined;
}

interface ShownRevision {
  track: string;
  risk: string;
  version: string;
  revision: number;
  'released-at': string;
  size: number;
  architectures: string[];
  bases: { name: string; channel: string }[];
}

/** Juju's `info --format json`. */
export interface ShownInfo {
  type: string;
  id: string;
  name: string;
  summary: string;
  description: string;
  publisher: string;
  'store-url': string;
  tags: string[];
  charm?: {
    subordinate: boolean;
    relations: Record<'provides' | 'requires', Record<string, string>>;
    config: { options: Record<string, Record<string, unknown> | null> };
  };
  tracks: string[];
  /** By track, then by risk. */
  channels: Record<string, Record<string, ShownRevision[]>>;
}

// Looser than what `deploy` reads, since a charm that Wisp cannot run can still be described.
const interfaces = z
  .record(
    z.string(),
    z.union([z.string(), z.object({ interface: z.string() }).transform((each) => each.interface)]),
  )
  .nullish();
const metadata = z
  .object({ subordinate: z.boolean().nullish(), provides: interfaces, requires: interfaces })
  .nullable();
const config = z.object({ options: z.record(z.string(), z.looseObject({}).nullable()).nullish() }).nullable();

export function describeInfo(info: HubInfo, filter: InfoFilter): ShownInfo {
  const { type, id, name, result } = info;
  const releases = info['channel-map'].filter(
    ({ channel: { track, risk, base } }) =>
      track === (filter.track ?? track) &&
      risk === (filter.risk ?? risk) &&
      (!base || !filter.base || formatBase(base) === filter.base) &&
      (!base ||
        !filter.arch ||
        [base.architecture, filter.arch].includes('all') ||
        base.architecture === filter.arch),
  );
  const tracks = groupBy(mergeReleases(releases), ({ track }) => track);
  return {
    type,
    id,
    name,
    summary: result.summary,
    description: result.description,
    publisher: result.publisher?.['display-name'] ?? '',
    'store-url': result['store-url'],
    tags: result.categories.map((category) => category.name),
    ...(type === 'charm' && { charm: describeDefaultRelease(info) }),
    tracks: [...tracks.keys()],
    channels: Object.fromEntries(
      [...tracks].map(([track, revisions]) => [
        track,
        Object.fromEntries(groupBy(revisions, ({ risk }) => risk)),
      ]),
    ),
  };
}

/** Charmhub lists a revision once for each base and architecture. */
function mergeReleases(releases: HubInfo['channel-map']): ShownRevision[] {
  const alike = groupBy(
    releases,
    ({ channel, revision }) => `${channel.track}/${channel.risk}/${revision.revision}`,
  );
  const merged = [...alike.values()].map((group): ShownRevision => {
    const { channel, revision } = group[0] as HubInfo['channel-map'][number];
    const bases = group.flatMap((release) => release.channel.base ?? []);
    return {
      track: channel.track,
      risk: channel.risk,
      version: revision.version,
      revision: revision.revision,
      'released-at': channel['released-at'],
      size: revision.download.size,
      architectures: [...new Set(bases.map(({ architecture }) => architecture))],
      bases: [
        ...new Map(
          bases.map((base) => [formatBase(base), { name: base.name, channel: base.channel }]),
        ).values(),
      ],
    };
  });
  return merged.sort(
    (left, right) => RISKS.indexOf(left.risk) - RISKS.indexOf(right.risk) || right.revision - left.revision,
  );
}

function describeDefaultRelease(info: HubInfo): NonNullable<ShownInfo['charm']> {
  const files = info['default-release']?.revision;
  const declared = new YamlFile(files?.['metadata-yaml'] ?? '', 'metadata.yaml').read(metadata);
  const options = new YamlFile(files?.['config-yaml'] ?? '', 'config.yaml').read(config)?.options ?? {};
  return {
    subordinate: declared?.subordinate ?? false,
    relations: { provides: declared?.provides ?? {}, requires: declared?.requires ?? {} },
    config: { options },
  };
}

export function infoLines(info: ShownInfo, withConfig: boolean): string[] {
  const { charm } = info;
  const facts = {
    name: info.name,
    type: charm?.subordinate ? 'subordinate charm' : info.type,
    publisher: info.publisher,
    summary: info.summary.replace(/\s+/g, ' ').trim(),
    'store-url': info['store-url'],
    tags: info.tags.join(', '),
  };
  const relations = Object.entries(charm?.relations ?? {}).flatMap(([role, endpoints]) =>
    Object.entries(endpoints).map(([endpoint, protocol]) => [endpoint, role, protocol]),
  );
  const options = Object.entries(charm?.config.options ?? {}).map(([name, option]) => [
    name,
    String(option?.type ?? 'string'),
    writeJson(option?.default),
  ]);
  const releases = Object.values(info.channels)
    .flatMap((risks) => Object.values(risks).flat())
    .map((each) => [
      `${each.track}/${each.risk}`,
      each.revision,
      each['released-at'].slice(0, 10),
      formatBytes(each.size),
      each.architectures.join(', '),
      each.bases.map(formatBase).join(', '),
    ]);
  return sections(
    Object.entries(facts).flatMap(([key, value]) => (value ? [`${key}: ${value}`] : [])),
    info.description ? indent(info.description.trimEnd().split(/\r?\n/)) : [],
    relations.length > 0 ? table(['Endpoint', 'Role', 'Interface'], relations) : [],
    withConfig && options.length > 0 ? table(['Option', 'Type', 'Default'], options) : [],
    releases.length > 0
      ? table(['Channel', 'Rev', 'Released', 'Size', 'Architectures', 'Bases'], releases)
      : ['No releases match.'],
  );
}

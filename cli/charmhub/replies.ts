// The parts of Charmhub's v2 replies that Wisp reads.
import * as z from 'zod';
import { sha256 } from '../../shared/contract/api/schemas/common.ts';
import { charmRevision } from '../../shared/contract/api/schemas/origin.ts';

/** Charmhub leaves out, or gives null for, whatever a publisher has not set. */
const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');

function list<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

const kind = z.enum(['charm', 'bundle']);
const base = z.object({ architecture: z.string(), name: z.string(), channel: z.string() });
export type HubBase = z.infer<typeof base>;
/** A bundle has no base, which Charmhub gives as null. */
const bases = list(base.nullable()).transform((all) => all.filter((each) => each !== null));

const download = z
  .object({ url: z.url({ protocol: /^https?$/ }), size: z.int().min(0), 'hash-sha-256': sha256 })
  .transform(({ url, size, 'hash-sha-256': hash }) => ({ url, size, sha256: hash }));
export type Download = z.infer<typeof download>;

const fault = z.object({
  code: text,
  message: text,
  extra: z
    .object({
      'default-bases': bases,
      releases: list(z.object({ base: base.nullish(), channel: z.string() })),
    })
    .nullish(),
});
export type HubFault = z.infer<typeof fault>;
export const faultReply = z.object({ 'error-list': z.tuple([fault], fault) });

const entity = z.object({
  type: kind,
  revision: charmRevision,
  download,
  bases,
  resources: list(z.object({ name: z.string(), type: z.string(), revision: charmRevision, download })),
  'metadata-yaml': text,
  'config-yaml': text,
  'actions-yaml': text,
});
export type HubEntity = z.infer<typeof entity>;
export const ENTITY_FIELDS: string[] = Object.keys(entity.shape);

/** If a result has an error, its `charm` field is meaningless, and is dropped before it is checked. */
const outcome = z.preprocess(
  (value) => (Object(value).error ? { error: Object(value).error } : value),
  z.object({ error: fault.nullish(), charm: entity.optional(), 'effective-channel': text }),
);
export type HubOutcome = z.infer<typeof outcome>;
export const refreshReply = z.object({ results: z.tuple([outcome]) });

const about = z.object({
  summary: text,
  description: text,
  'store-url': text,
  publisher: z.object({ 'display-name': text }).nullish(),
  categories: list(z.object({ name: z.string() })),
});

export const infoReply = z.object({
  type: kind,
  id: z.string(),
  name: z.string(),
  result: about,
  'channel-map': list(
    z.object({
      channel: z.object({ track: z.string(), risk: z.string(), 'released-at': text, base: base.nullish() }),
      revision: z.object({
        revision: charmRevision,
        version: text,
        download: z.object({ size: z.int().min(0) }),
      }),
    }),
  ),
  'default-release': z
    .object({ revision: z.object({ 'metadata-yaml': text, 'config-yaml': text }).nullish() })
    .nullish(),
});
export type HubInfo = z.infer<typeof infoReply>;
export const INFO_FIELDS: string[] = [
  ...['summary', 'description', 'store-url', 'publisher.display-name', 'categories.name'].map(
    (key) => `result.${key}`,
  ),
  ...['track', 'risk', 'released-at', 'base.architecture', 'base.name', 'base.channel'].map(
    (key) => `channel-map.channel.${key}`,
  ),
  ...['revision', 'version', 'download.size'].map((key) => `channel-map.revision.${key}`),
  ...['metadata-yaml', 'config-yaml'].map((key) => `default-release.revision.${key}`),
];

export const findReply = z.object({
  results: list(
    z.object({
      type: kind,
      id: z.string(),
      name: z.string(),
      result: about,
      'default-release': z.object({ revision: z.object({ version: text }).nullish() }).nullish(),
    }),
  ),
});
export type HubMatch = z.infer<typeof findReply>['results'][number];
export const FIND_FIELDS: string[] = [
  'result.summary',
  'result.store-url',
  'result.publisher.display-name',
  'default-release.revision.version',
];

// The parts of LXD's objects that Wisp reads. An object that is written back keeps its other fields.

import * as z from 'zod';

/** Go writes an empty map or list as null. */
const orEmpty = <Value extends z.ZodType>(value: Value) =>
  z.preprocess((found) => found ?? {}, z.record(z.string(), value));
export const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((found) => found ?? [], z.array(item));

const config = orEmpty(z.string());
const devices = orEmpty(config);
const texts = listOf(z.string());

export type Config = z.output<typeof config>;
export type Devices = z.output<typeof devices>;

export const server = z.object({
  /** Only a trusted client is told. */
  environment: z
    .object({
      server: z.string(),
      server_name: z.string(),
      server_clustered: z.boolean(),
      kernel_architecture: z.string(),
    })
    .optional()
    .catch(undefined),
});
export type Environment = NonNullable<z.output<typeof server>['environment']>;

export const operation = z.object({
  id: z.string(),
  class: z.string(),
  description: z.string(),
  status_code: z.number(),
  err: z.string(),
  resources: orEmpty(texts),
  /** From LXD 6.7 on, this names what the operation is about, and `resources` may not. */
  metadata: z.object({ entity_url: z.string().optional() }).nullish(),
});
export type Operation = z.output<typeof operation>;

const named = { name: z.string(), config };
/** The cluster's member that has the object. Elsewhere it is empty or `none`. */
const location = z
  .string()
  .optional()
  .transform((member) => (member === 'none' ? undefined : member || undefined));

export const instance = z.looseObject({
  ...named,
  type: z.string(),
  architecture: z.string(),
  status: z.string(),
  last_used_at: z.string(),
  location,
  profiles: texts,
  devices,
  expanded_config: config,
});
export type Instance = z.output<typeof instance>;

const addresses = listOf(z.object({ family: z.string(), address: z.string(), scope: z.string() }));
export const networkState = z.object({ hwaddr: z.string(), addresses });
export const instanceState = z.object({ network: orEmpty(networkState) });

/** The address that other machines can reach. IPv4 comes first. */
export function reachableAddress(all: z.output<typeof addresses>): string | undefined {
  const global = all.filter(({ scope }) => scope === 'global');
  return (global.find(({ family }) => family === 'inet') ?? global[0])?.address;
}

export const profile = z.looseObject({ ...named, devices, used_by: texts });
export type Profile = z.output<typeof profile>;

export const pool = z.object({ ...named, driver: z.string(), used_by: texts });

export const volume = z.looseObject({ ...named, location, used_by: texts });
export type Volume = z.output<typeof volume>;

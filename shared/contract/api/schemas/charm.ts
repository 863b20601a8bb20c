import * as z from 'zod';
import { applicationName, endpointName, storageName } from '../../names.ts';
import { actionName, charmAction } from './action.ts';
import { charmResource } from './charm-resource.ts';
import { configValue, textMap } from './common.ts';
import { storageKind } from './storage.ts';

export type ConfigValue = z.infer<typeof configValue>;
export type ConfigValues = Record<string, ConfigValue>;

export const charmOption = z.object({
  type: z.enum(['string', 'int', 'float', 'boolean', 'secret']),
  default: configValue.optional(),
  description: z.string().optional(),
});
export type CharmOption = z.infer<typeof charmOption>;

export const charmEndpoint = z.object({
  name: endpointName,
  role: z.enum(['provider', 'requirer', 'peer']),
  interface: z.string().min(1).max(200),
  scope: z.enum(['global', 'container']),
  /** The most relations that it takes; absent means any number. */
  limit: z.int().positive().optional(),
});
export type CharmEndpoint = z.infer<typeof charmEndpoint>;

export const charmStorage = z.object({
  name: storageName,
  type: storageKind,
  minimumCount: z.int().min(0),
  /** Absent means any number. */
  maximumCount: z.int().positive().optional(),
  minimumSizeMib: z.number().min(0).optional(),
  location: z.string().optional(),
  shared: z.boolean(),
});
export type CharmStorage = z.infer<typeof charmStorage>;

/** A charm's lxd-profile.yaml. */
export const lxdProfile = z.object({
  description: z.string(),
  config: textMap(z.string()),
  devices: textMap(textMap(z.string())),
});
export type LxdProfile = z.infer<typeof lxdProfile>;

/** What the controller needs to know of a charm. The client reads it from the charm's YAML files. */
export const charmDescription = z.object({
  name: applicationName,
  subordinate: z.boolean(),
  endpoints: z.array(charmEndpoint),
  /** Binding names that `network-get` and `open-port` accept, beyond those of the endpoints. */
  extraBindings: z.array(endpointName).optional(),
  storage: z.array(charmStorage),
  resources: z.array(charmResource).optional(),
  /** The names of its Pebble containers. */
  containers: z.array(z.string()),
  options: textMap(charmOption),
  actions: z.record(actionName, charmAction).optional(),
  lxdProfile: lxdProfile.optional(),
});
export type CharmDescription = z.infer<typeof charmDescription>;

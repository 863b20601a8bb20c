import * as z from 'zod';
import {
  type CharmDescription,
  type CharmEndpoint,
  type CharmOption,
  type CharmStorage,
  type ConfigValue,
  charmEndpoint,
  charmOption,
} from '../../shared/contract/api/schemas/charm.ts';
import { textMap } from '../../shared/contract/api/schemas/common.ts';
import { coerceOption } from '../../shared/contract/charm/config.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import { applicationName, endpointName, storageName } from '../../shared/contract/names.ts';
import { parseSize } from '../../shared/contract/text/size.ts';
import type { YamlFile } from '../../shared/contract/text/yaml.ts';
import { optionText } from './config.ts';
import { declaredCharmResources } from './declared-charm-resources.ts';

// These schemas read values as they were typed, so a name such as `on` or a default such as `1.30` stays text.

const flag = z.stringbool({
  truthy: ['true', 'yes', 'y', 'on'],
  falsy: ['false', 'no', 'n', 'off'],
  error: 'expected true or false',
});
const count = z
  .string()
  .regex(/^\d{1,9}$/, 'expected a whole number')
  .transform(Number);

const RANGE = /^(\d{1,9})(?:([-+])|-(\d{1,9}))?$/;
const range = z.string().transform((text, context): Pick<CharmStorage, 'minimumCount' | 'maximumCount'> => {
  const [, least, open, most = least] = RANGE.exec(text) ?? [];
  if (open) return { minimumCount: Number(least) };
  if (!(Number(most) > 0)) context.addIssue('expected a count such as 2, 1-3 or 0-');
  return { minimumCount: Number(least), maximumCount: Number(most) };
});

const sizeMib = z.string().transform(parseSize).pipe(z.number('expected a size such as 512M or 10G'));

const endpoint = z.preprocess(
  (value) => (typeof value === 'string' ? { interface: value } : value),
  z.object({
    interface: charmEndpoint.shape.interface,
    scope: charmEndpoint.shape.scope.nullish(),
    limit: count.nullish(),
  }),
);
const endpoints = z.record(endpointName, endpoint).nullish();

const storage = z.object({
  type: z.enum(['filesystem', 'block']),
  location: z.string().nullish(),
  shared: flag.nullish(),
  'minimum-size': sizeMib.nullish(),
  multiple: z.object({ range }).nullish(),
});

const metadata = z.object({
  name: applicationName,
  subordinate: flag.nullish(),
  provides: endpoints,
  requires: endpoints,
  peers: endpoints,
  'extra-bindings': z.record(endpointName, z.unknown()).nullish(),
  storage: z.record(storageName, storage).nullish(),
  resources: declaredCharmResources.nullish(),
  containers: textMap(z.unknown()).nullish(),
});
type Metadata = z.infer<typeof metadata>;

const option = z.object({
  type: charmOption.shape.type.nullish(),
  default: z.string('expected a single value; quote it if it is text').nullish(),
  description: z.string().nullish(),
});
const config = z
  .looseObject({ options: textMap(option.nullable()).nullish() })
  .refine((keys) => 'options' in keys || Object.keys(keys).length === 0, 'expected the key "options"');
type Config = z.infer<typeof config> | null | undefined;

const ROLES = [
  ['provides', 'provider'],
  ['requires', 'requirer'],
  ['peers', 'peer'],
] as const;

/** Reads metadata.yaml, or the same keys of charmcraft.yaml. Keys that Wisp has no use for are let through. */
export function readMetadata(file: YamlFile): Omit<CharmDescription, 'options'> {
  const read = file.readAsText(metadata);
  return {
    name: read.name,
    subordinate: read.subordinate ?? false,
    endpoints: describeEndpoints(read),
    ...(read['extra-bindings'] && { extraBindings: Object.keys(read['extra-bindings']) }),
    storage: describeStorage(read),
    ...(read.resources && { resources: read.resources }),
    containers: Object.keys(read.containers ?? {}),
  };
}

export function readConfigOptions(file: YamlFile): Record<string, CharmOption> {
  return describeOptions(file, config, []);
}

export function readCharmcraftOptions(file: YamlFile): Record<string, CharmOption> {
  const nested = z.object({ config: config.nullish() }).transform((keys) => keys.config);
  return describeOptions(file, nested.nullable(), ['config']);
}

function describeEndpoints(read: Metadata): CharmEndpoint[] {
  return ROLES.flatMap(([key, role]) =>
    Object.entries(read[key] ?? {}).map(([name, declared]) => ({
      name,
      role,
      interface: declared.interface,
      scope: declared.scope ?? 'global',
      ...(declared.limit ? { limit: declared.limit } : {}),
    })),
  );
}

function describeStorage(read: Metadata): CharmStorage[] {
  return Object.entries(read.storage ?? {}).map(([name, declared]) => ({
    name,
    type: declared.type,
    shared: declared.shared ?? false,
    ...(declared.multiple?.range ?? { minimumCount: 1, maximumCount: 1 }),
    ...(declared['minimum-size'] ? { minimumSizeMib: declared['minimum-size'] } : {}),
    ...(declared.location ? { location: declared.location } : {}),
  }));
}

function describeOptions(
  file: YamlFile,
  schema: z.ZodType<Config>,
  within: string[],
): Record<string, CharmOption> {
  const options = Object.entries(file.readAsText(schema)?.options ?? {}).map(([name, declared]) => {
    const described: CharmOption = { type: declared?.type ?? 'string' };
    const text = declared?.default ?? undefined;
    const path = [...within, 'options', name, 'default'];
    if (text !== undefined) described.default = readDefault(file, path, name, described.type, text);
    if (declared?.description) described.description = declared.description;
    return [name, described] as const;
  });
  return Object.fromEntries(options);
}

function readDefault(
  file: YamlFile,
  path: string[],
  name: string,
  type: CharmOption['type'],
  text: string,
): ConfigValue {
  try {
    return coerceOption(name, type, optionText(type, text, file.valueAt(path)));
  } catch (error) {
    throw file.fault(path, messageOf(error));
  }
}

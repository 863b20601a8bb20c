import * as z from 'zod';
import type { LxdProfile } from '../../shared/contract/api/schemas/charm.ts';
import { textMap } from '../../shared/contract/api/schemas/common.ts';
import type { YamlFile } from '../../shared/contract/text/yaml.ts';

/** LXD takes every value as text. */
const settings = textMap(
  z
    .string('expected a single value')
    .nullable()
    .transform((value) => value ?? ''),
);

/** Other keys are let through, such as the `name` that `lxc profile show` writes. */
const profile = z.object({
  description: z.string().nullish(),
  config: settings.nullish(),
  devices: textMap(settings).nullish(),
});

/** Gives undefined for a profile that sets nothing. */
export function readLxdProfile(file: YamlFile): LxdProfile | undefined {
  const read = file.readAsText(profile.nullish());
  const [config, devices] = [read?.config ?? {}, read?.devices ?? {}];
  if (Object.keys(config).length + Object.keys(devices).length === 0) return undefined;
  return { description: read?.description ?? '', config, devices };
}

// Juju's clouds.yaml and credentials.yaml.
import * as z from 'zod';
import { type NewCredential, newCloud } from '../../shared/contract/api/schemas/cloud.ts';
import { own } from '../../shared/contract/lists.ts';
import { credentialName, regionName } from '../../shared/contract/names.ts';
import { listed } from '../../shared/contract/text/words.ts';
import type { YamlFile } from '../../shared/contract/text/yaml.ts';
import { CommandError } from '../errors.ts';
import { readYamlFile } from '../input/files.ts';

const LXD_PORT = 8443;

/** As `lxc` does, it takes a bare host, and its own port where none is written. */
const lxdEndpoint = z
  .string()
  .transform((text) => {
    const url = (text.includes('://') ? text : `https://${text}`).trim().replace(/\/+$/, '');
    return /:\d+$/.test(url) ? url : `${url}:${LXD_PORT}`;
  })
  .refine((url) => /^https:\/\/[^/?#]+$/.test(url) && URL.canParse(url), 'expected https://HOST[:PORT]')
  .optional();

function cloudOfType<Type extends string>(
  type: Type,
  authTypes: string[],
  endpoint: z.ZodType<string | undefined>,
) {
  return z.strictObject({
    type: z.literal(type),
    description: z.string().nullish(),
    'auth-types': z.array(z.literal(authTypes)).nullish(),
    endpoint: endpoint.optional(),
    regions: z.record(regionName, z.strictObject({ endpoint: endpoint.optional() }).nullable()).nullish(),
  });
}

const cloudEntry = z.discriminatedUnion(
  'type',
  [
    cloudOfType('ec2', ['access-key'], newCloud.shape.endpoint),
    // Juju's files often turn off a check that pinning replaces.
    cloudOfType('lxd', ['certificate', 'interactive'], lxdEndpoint).extend({
      config: z.strictObject({ 'ssl-hostname-verification': z.string().nullish() }).nullish(),
    }),
  ],
  'only clouds of type ec2 or lxd are added from a file; for Kubernetes, run "wisp add-k8s"',
);

// The default message would quote the value that it found.
const NOT_A_MAPPING = 'expected a mapping, as in credentials: CLOUD: NAME: auth-type: ...';
const credentialEntry = z.object({ 'auth-type': z.string() }, NOT_A_MAPPING).catchall(z.string());
const credentialsOfCloud = z
  .object(
    { 'default-credential': z.string().nullish(), 'default-region': z.string().nullish() },
    NOT_A_MAPPING,
  )
  .catchall(credentialEntry);

/** The first of its regions is the default. */
export async function readCloudFile(path: string, name: string): Promise<z.input<typeof newCloud>> {
  const file = await readYamlFile(path);
  const entry = entryOf(file, 'clouds', name, cloudEntry);
  const ofRegions = Object.values(entry.regions ?? {}).map((region) => region?.endpoint ?? entry.endpoint);
  if (new Set(ofRegions).size > 1)
    throw file.fault(
      ['clouds', name, 'regions'],
      'its regions have different endpoints; make a cloud of each',
    );
  return {
    name,
    type: entry.type,
    endpoint: ofRegions[0] ?? entry.endpoint,
    region: Object.keys(entry.regions ?? {})[0],
  };
}

export async function readCredentialsFile(path: string, cloud: string): Promise<NewCredential[]> {
  const entries = entryOf(
    await readYamlFile(path, { secret: true }),
    'credentials',
    cloud,
    credentialsOfCloud,
  );
  const { 'default-credential': _, 'default-region': __, ...named } = entries;
  const found = Object.entries(named).map(([name, { 'auth-type': authType, ...attributes }]) => {
    if (credentialName.safeParse(name).success) return { name, authType, attributes };
    throw new CommandError(`${path}: ${JSON.stringify(name)} is not a valid credential name`);
  });
  if (found.length === 0) throw new CommandError(`${path} has no credential for cloud "${cloud}"`);
  return found;
}

/** Only the entry that is asked for has to be one that Wisp understands. */
function entryOf<Entry>(file: YamlFile, section: string, name: string, schema: z.ZodType<Entry>): Entry {
  const expected = `expected "${section}:" and then each cloud by its name`;
  const all =
    file.readAsText(z.object({ [section]: z.record(z.string(), z.unknown(), expected) }, expected))[
      section
    ] ?? {};
  if (own(all, name) === undefined) {
    throw file.fault(
      [section],
      `there is no entry for cloud ${name}, only for ${listed(Object.keys(all)) || 'none'}`,
    );
  }
  return file.readAsText(z.object({ [section]: z.object({ [name]: schema }) }))[section]?.[name] as Entry;
}

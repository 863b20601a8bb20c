import { builtInClouds, PROVIDERS, providerOf } from '../../clouds/registry.ts';
import type { Parsed } from '../../contract/api/routes/index.ts';
import type { CloudInfo } from '../../contract/api/schemas/cloud.ts';
import type { Page } from '../../contract/api/schemas/common.ts';
import { WispError } from '../../contract/errors.ts';
import { isLoopback } from '../../contract/http.ts';
import { quote } from '../../contract/text/words.ts';
import type { Change } from '../../kernel/change.ts';
import { type PageRequest, readPage } from '../../kernel/store/reading.ts';
import { type CloudDefinition, clouds } from '../../records/entities/cloud.ts';
import type { CloudContext } from '../context.ts';

export async function requireCloud(
  change: Change,
  context: CloudContext,
  name: string,
): Promise<CloudDefinition> {
  const cloud =
    context.builtInClouds.find((each) => each.name === name) ?? (await change.get(clouds.key(name)));
  if (cloud) return cloud;
  throw new WispError('not-found', `cloud "${name}" not found`, 'Run "wisp clouds" to list the clouds.');
}

/** For a change that will depend on the cloud. It rewrites the cloud's record, so that a concurrent removal conflicts. */
export async function useCloud(
  change: Change,
  context: CloudContext,
  name: string,
): Promise<CloudDefinition> {
  const cloud = await requireCloud(change, context, name);
  if (!context.builtInClouds.includes(cloud))
    change.put(clouds.key(name), { ...cloud, revision: context.newId() });
  return cloud;
}

export async function addCloud(
  change: Change,
  context: CloudContext,
  { credential: _, ...cloud }: Parsed<'addCloud'>,
): Promise<CloudInfo> {
  checkType(cloud.type);
  const reserved = [...context.builtInClouds, ...builtInClouds({ isLocal: true, region: undefined })].some(
    ({ name }) => name === cloud.name,
  );
  if (reserved || (await change.get(clouds.key(cloud.name)))) {
    throw new WispError('already-exists', `cloud "${cloud.name}" already exists`, 'Choose another name.');
  }
  checkEndpoint(context, cloud);
  change.put(clouds.key(cloud.name), cloud);
  return { ...cloud, builtIn: false };
}

export async function listClouds(context: CloudContext, request: PageRequest): Promise<Page<CloudInfo>> {
  const { items, next } = await readPage(context.store, clouds.range(), request);
  const builtIn = request.cursor ? [] : context.builtInClouds;
  return {
    items: [...builtIn, ...items].map((cloud) => ({ ...cloud, builtIn: builtIn.includes(cloud) })),
    next,
  };
}

/** Requires HTTPS, because every request to the endpoint carries a credential. */
export function checkEndpoint({ isLocal }: CloudContext, { type, endpoint }: CloudDefinition): void {
  if (endpoint === undefined) {
    if (providerOf({ cloudType: type }).addable === 'with-endpoint')
      throw new WispError('invalid-request', `a cloud of type ${type} needs an endpoint`);
    return;
  }
  const url = new URL(endpoint);
  if (url.username)
    throw new WispError('invalid-request', 'the endpoint holds a user name', 'Put it in a credential.');
  if (url.protocol === 'https:' || (isLocal && isLoopback(url))) return;
  throw new WispError(
    'invalid-request',
    `${endpoint} is not HTTPS`,
    'Only a local controller may use plain HTTP, on loopback.',
  );
}

function checkType(type: string): void {
  const addable = Object.keys(PROVIDERS).filter((cloudType) => providerOf({ cloudType }).addable !== 'no');
  if (addable.includes(type)) return;
  throw new WispError(
    'invalid-request',
    `no cloud of type ${quote(type)} can be added`,
    `Use ${addable.join(' or ')}.`,
  );
}

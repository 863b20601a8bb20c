import { can } from '../../clouds/registry.ts';
import { WispError } from '../../contract/errors.ts';
import { listed } from '../../contract/text/words.ts';
import type { Change } from '../../kernel/change.ts';
import { readRange } from '../../kernel/store/reading.ts';
import type { Store } from '../../kernel/store/store.ts';
import { type CloudDefinition, clouds, credentialKey, credentialsOf } from '../../records/entities/cloud.ts';
import { isRemoved, type Model, models } from '../../records/entities/model.ts';
import { resources } from '../../records/entities/resource.ts';
import type { CloudContext } from '../context.ts';
import { checkEndpoint, requireCloud } from './clouds.ts';
import { requireCredential } from './credentials.ts';

// Updating and removing clouds and credentials, which no model may be using. The record is read before the models are,
// and each new model rewrites it, so a model that is added meanwhile makes the commit conflict.

/** At another endpoint a model's resources would look absent, so a cloud that is in use cannot change. */
export async function updateCloud(
  change: Change,
  context: CloudContext,
  cloud: CloudDefinition,
): Promise<void> {
  const { type } = await requireUnusedCloud(change, context, cloud.name);
  if (type !== cloud.type) throw new WispError('refused', `cloud "${cloud.name}" is of type ${type}`);
  checkEndpoint(context, cloud);
  change.put(clouds.key(cloud.name), cloud);
}

export async function removeCloud(change: Change, context: CloudContext, name: string): Promise<void> {
  await requireUnusedCloud(change, context, name);
  for (const credential of await readRange(context.store, credentialsOf(name))) {
    change.delete(credentialKey(name, credential.name));
  }
  change.delete(clouds.key(name));
}

export async function removeCredential(change: Change, cloud: string, name: string): Promise<void> {
  await requireCredential(change, cloud, name);
  const uses = (model: Model): boolean => model.cloud === cloud && model.credential === name;
  await refuseIfNeeded(change.context.store, `credential "${name}"`, uses);
  change.delete(credentialKey(cloud, name));
}

async function requireUnusedCloud(
  change: Change,
  context: CloudContext,
  name: string,
): Promise<CloudDefinition> {
  const cloud = await requireCloud(change, context, name);
  if (context.builtInClouds.includes(cloud)) throw new WispError('refused', `cloud "${name}" is built in`);
  await refuseIfNeeded(context.store, `cloud "${name}"`, (model) => model.cloud === name);
  return cloud;
}

async function refuseIfNeeded(store: Store, what: string, uses: (model: Model) => boolean): Promise<void> {
  const users = (await readRange(store, models.range())).filter(uses);
  const living = users.filter((model) => !isRemoved(model)).map(({ name }) => `model "${name}"`);
  if (living.length > 0) {
    throw new WispError(
      'refused',
      `${what} is needed by ${listed(living)}`,
      'Run "wisp destroy-model" first.',
    );
  }
  const held = await Promise.all(users.map(({ uuid }) => readRange(store, resources.range(uuid))));
  const leftovers = held
    .flat()
    .filter((resource) => !can(resource, 'enrolled-hosts'))
    .map(({ id }) => `leftover ${id}`);
  if (leftovers.length > 0) {
    const hint = 'Run "wisp leftovers" to see what holds them, and then retry or forget each.';
    throw new WispError('refused', `${what} is needed by ${listed(leftovers)}`, hint);
  }
}

import { DescribeVpcsCommand } from '@aws-sdk/client-ec2';
import * as z from 'zod';
import { TAGS } from '../../contract/stack/ec2-tags.ts';
import { listed } from '../../contract/text/words.ts';
import type { ResourceDetails, ResourceRef } from '../../records/entities/resource.ts';
import { type DeleteOptions, ProvisioningError, type ResourceSpec } from '../cloud.ts';
import { type Account, filter, tagOf } from './account.ts';
import { deleteGroup, ensureModelGroup } from './groups.ts';
import { terminate } from './instances.ts';
import { deleteVolume } from './volumes.ts';

// A model's network is its security group. Deleting the network also deletes whatever else still has the model's tags.

const networkRequest = z.object({ vpc: z.string() });

export async function prepareNetwork(
  { ec2, region }: Account,
  spec: ResourceSpec,
): Promise<z.infer<typeof networkRequest>> {
  const named = String(spec.config?.['vpc-id'] ?? '');
  const Filters = [named ? filter('vpc-id', named) : filter('is-default', 'true')];
  const vpc = (await ec2.send(new DescribeVpcsCommand({ Filters }))).Vpcs?.[0]?.VpcId;
  if (vpc) return { vpc };
  const lack = named ? `VPC ${named}` : 'default VPC';
  throw new ProvisioningError(`${region} has no ${lack}; name one with "wisp model-config vpc-id=ID"`);
}

export async function createNetwork(account: Account, spec: ResourceSpec): Promise<ResourceDetails> {
  const { vpc } = networkRequest.parse(spec.request);
  return { location: await ensureModelGroup(account, spec, vpc), vpc };
}

export async function observeNetwork(
  account: Account,
  network: ResourceRef,
): Promise<ResourceDetails | undefined> {
  const scope = { modelUuid: network.modelUuid };
  const [instances, volumes, groups] = await Promise.all([
    account.instances(scope),
    account.volumes(scope),
    account.groups(scope),
  ]);
  const ids = [
    ...instances.map(({ InstanceId }) => `instance ${InstanceId}`),
    ...volumes.map(({ VolumeId }) => `volume ${VolumeId}`),
    ...groups.map(({ GroupId }) => `security group ${GroupId}`),
  ];
  const [first] = ids;
  if (first === undefined) return undefined;
  const own = groups.find((group) => tagOf(group, TAGS.resource) === network.id);
  const heldBy =
    ids.length === groups.length
      ? `${listed(ids)} cannot be deleted while a network interface or another group's rule uses it`
      : `${listed(ids)} still have the model's tags`;
  return { location: own?.GroupId ?? first, vpc: own?.VpcId, heldBy };
}

export async function deleteNetwork(
  account: Account,
  { modelUuid }: ResourceRef,
  { sparing }: DeleteOptions,
): Promise<void> {
  const scope = { modelUuid };
  const instances = await account.instances(scope);
  if (!sparing) await terminate(account, instances);
  for (const volume of sparing ? [] : await account.volumes(scope)) {
    // A root volume cannot be detached, and goes with its instance.
    if (tagOf(volume, TAGS.kind) === 'machine' && volume.State === 'in-use') continue;
    await deleteVolume(account, volume);
  }
  if (instances.length > 0) return;
  for (const group of await account.groups(scope)) await deleteGroup(account, group);
}

export async function releaseNetwork(account: Account, network: ResourceRef): Promise<void> {
  await account.untag((await account.groups(network)).map(({ GroupId }) => GroupId));
}

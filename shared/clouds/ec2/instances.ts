import {
  type _InstanceType,
  type Instance,
  ModifyInstanceAttributeCommand,
  RunInstancesCommand,
  TerminateInstancesCommand,
} from '@aws-sdk/client-ec2';
import * as z from 'zod';
import { parseConstraints } from '../../contract/api/schemas/constraints.ts';
import { messageOf } from '../../contract/errors.ts';
import { FALLBACK_BASE } from '../../contract/values/base.ts';
import { unless } from '../../kernel/sdk-errors.ts';
import type { ResourceDetails, ResourceRef } from '../../records/entities/resource.ts';
import { DoubtfulRefusal, type MachineSpec, NotReady, ProvisioningError, TryInstead } from '../cloud.ts';
import { type Account, filter } from './account.ts';
import { asLaunchRefusal } from './errors.ts';
import { type RefusedLaunch, refusedLaunch, remainingTypes, scopeOf } from './fallback.ts';
import { deleteGroup, ensureMachineGroup } from './groups.ts';
import { describeImage, ubuntuImageId } from './image.ts';
import { fittingTypes, hardwareOf } from './instance-types.ts';
import { place } from './placement.ts';
import { draftForInstance, encodeUserData } from './user-data.ts';
import { startDetaching } from './volumes.ts';

/** EC2 honours a client token only for identical parameters, so all that could differ on a retry is stored. */
const launchRequest = z.object({
  clientToken: z.string(),
  name: z.string(),
  image: z.string(),
  type: z.string(),
  hardware: z.string(),
  vpc: z.string(),
  modelGroup: z.string(),
  subnet: z.string(),
  zone: z.string().optional(),
  credits: z.literal('standard').optional(),
  publicAddress: z.boolean().optional(),
  rootDevice: z.string(),
  rootGib: z.int(),
  userData: z.string(),
  /** The launches that led to this one. */
  refused: z.array(refusedLaunch).default([]),
});
type LaunchRequest = z.infer<typeof launchRequest>;

export async function prepareLaunch(
  account: Account,
  spec: MachineSpec,
  refused: RefusedLaunch[] = [],
): Promise<LaunchRequest> {
  const { location: modelGroup, vpc } = spec.within ?? {};
  if (!modelGroup || !vpc) throw new ProvisioningError('the model has no network');
  const constraints = parseConstraints(spec.constraints);
  const publicAddress = constraints['allocate-public-ip'];
  const types = remainingTypes(await fittingTypes(account, constraints), refused);
  if (types.length === 0) throw new ProvisioningError('EC2 has refused each type that fits');
  const { type, subnet, zone } = await place(account, types, {
    vpc,
    refused,
    zones: spec.zone ? [spec.zone] : constraints.zones,
    publicAddress: publicAddress ?? true,
    // A retry moves on to the next zone, which may have the capacity that this one lacked.
    turn: Number(spec.agent.machine) + (spec.refusals ?? 0),
  });
  const imageId =
    constraints['image-id'] ?? (await ubuntuImageId(account, spec.base ?? FALLBACK_BASE, type.arch));
  const image = await describeImage(account, imageId);
  const rootGib = Math.max(image.sizeGib, Math.ceil((constraints['root-disk'] ?? 0) / 1024));
  return {
    clientToken: account.clientToken(spec),
    name: `wisp-${spec.modelUuid.slice(-6)}-machine-${spec.agent.machine}`,
    image: image.id,
    type: type.name,
    hardware: `${hardwareOf(type)} root-disk=${rootGib * 1024}M`,
    vpc,
    modelGroup,
    subnet,
    zone,
    credits: type.isBurstable ? 'standard' : undefined,
    publicAddress,
    rootDevice: image.rootDevice,
    rootGib,
    userData: draftForInstance(spec, account.endpoint),
    refused,
  };
}

export async function createInstance(account: Account, spec: MachineSpec): Promise<ResourceDetails> {
  const request = launchRequest.parse(spec.request);
  try {
    return await ensureInstance(account, spec, request);
  } catch (error) {
    const scope = error instanceof ProvisioningError ? scopeOf(error.message) : undefined;
    if (!scope || error instanceof DoubtfulRefusal) throw error;
    const refused = [...request.refused, { type: request.type, zone: request.zone, scope }];
    // Other parameters need another client token.
    const again = { ...spec, refusals: (spec.refusals ?? 0) + 1 };
    const next = await prepareLaunch(account, again, refused).catch((failure: unknown) => {
      throw failure instanceof ProvisioningError ? error : failure;
    });
    throw new TryInstead(messageOf(error), next);
  }
}

/** Idempotent in two ways: the client token covers the time until the tags are listed, and the tags outlast the token. */
async function ensureInstance(
  account: Account,
  spec: MachineSpec,
  request: LaunchRequest,
): Promise<ResourceDetails> {
  const known = await account.everyInstance(spec);
  const instance =
    known.find((each) => !isEnding(each)) ??
    known.find(({ ClientToken }) => ClientToken === request.clientToken) ??
    (await launch(account, spec, request));
  const { InstanceId, State, StateReason } = instance;
  if (isEnding(instance)) {
    throw new ProvisioningError(
      `instance ${InstanceId} ended as it started: ${StateReason?.Message ?? 'EC2 gave no reason'}`,
    );
  }
  // Only a running instance has its public address, and takes volumes.
  if (State?.Name !== 'running')
    throw new NotReady(`instance ${InstanceId} is ${State?.Name}`, known.includes(instance));
  return { ...detailsOf(instance), hardware: request.hardware };
}

async function launch(account: Account, spec: MachineSpec, request: LaunchRequest): Promise<Instance> {
  const Groups = [request.modelGroup, await ensureMachineGroup(account, spec, request.vpc)];
  const command = new RunInstancesCommand({
    ClientToken: request.clientToken,
    MinCount: 1,
    MaxCount: 1,
    ImageId: request.image,
    InstanceType: request.type as _InstanceType,
    CreditSpecification: request.credits && { CpuCredits: request.credits },
    NetworkInterfaces: [
      {
        DeviceIndex: 0,
        SubnetId: request.subnet,
        Groups,
        AssociatePublicIpAddress: request.publicAddress,
        // AWS documents no default, and an interface that stays keeps its groups from being deleted.
        DeleteOnTermination: true,
      },
    ],
    BlockDeviceMappings: [
      {
        DeviceName: request.rootDevice,
        Ebs: { VolumeSize: request.rootGib, VolumeType: 'gp3', Encrypted: true, DeleteOnTermination: true },
      },
    ],
    MetadataOptions: { HttpEndpoint: 'enabled', HttpTokens: 'required' },
    UserData: encodeUserData(request.userData, spec.agent.token),
    TagSpecifications: account.tagsFor(spec, request.name, 'instance', 'volume'),
  });
  return (await account.ec2.send(command).catch(asLaunchRefusal)).Instances?.[0] ?? {};
}

export async function observeInstance(
  account: Account,
  machine: ResourceRef,
): Promise<ResourceDetails | undefined> {
  const [instance] = await account.instances(machine);
  if (instance) {
    const heldBy = isEnding(instance) ? `instance ${instance.InstanceId} is shutting down` : undefined;
    return { ...detailsOf(instance), heldBy };
  }
  const [{ GroupId } = {}] = await account.groups(machine);
  return GroupId ? { location: GroupId, heldBy: `security group ${GroupId} is still in use` } : undefined;
}

/** A security group can be deleted only after its instance has terminated, so this must be called more than once. */
export async function deleteInstance(account: Account, machine: ResourceRef): Promise<void> {
  await terminate(account, await account.instances(machine));
  if ((await account.instances(machine)).length > 0) return;
  for (const group of await account.groups(machine)) await deleteGroup(account, group);
}

export async function terminate({ ec2 }: Account, instances: Instance[]): Promise<void> {
  for (const { InstanceId = '' } of instances.filter((instance) => !isEnding(instance))) {
    await unless(
      'InvalidInstanceID.NotFound',
      ec2.send(new TerminateInstancesCommand({ InstanceIds: [InstanceId] })),
    );
  }
}

/**
 * The instance keeps its root volume and its own security group.
 * It is taken off the model's volumes and group, which Wisp still manages.
 */
export async function releaseInstance(account: Account, machine: ResourceRef): Promise<void> {
  const groups = await account.groups(machine);
  const instances = await account.instances(machine);
  for (const instance of instances) {
    if (isEnding(instance)) return;
    const { InstanceId = '' } = instance;
    const held = await account.volumes({ kind: 'volume' }, filter('attachment.instance-id', InstanceId));
    for (const volume of held) await startDetaching(account, volume);
    const Groups = groups.map(({ GroupId = '' }) => GroupId);
    if (Groups.length > 0) await account.ec2.send(new ModifyInstanceAttributeCommand({ InstanceId, Groups }));
    await account.untag((await account.volumes(machine)).map(({ VolumeId }) => VolumeId));
    await account.untag([InstanceId]);
  }
  for (const group of groups) {
    const unused = instances.length === 0 && (await deleteGroup(account, group));
    if (!unused) await account.untag([group.GroupId]);
  }
}

function isEnding({ State }: Instance): boolean {
  return State?.Name === 'shutting-down' || State?.Name === 'terminated';
}

function detailsOf({
  InstanceId = '',
  PrivateIpAddress,
  PublicIpAddress,
  Placement,
}: Instance): ResourceDetails {
  return {
    location: InstanceId,
    instanceId: InstanceId,
    address: PrivateIpAddress,
    publicAddress: PublicIpAddress,
    zone: Placement?.AvailabilityZone,
  };
}

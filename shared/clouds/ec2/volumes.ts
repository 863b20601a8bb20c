import {
  AttachVolumeCommand,
  CreateVolumeCommand,
  DeleteVolumeCommand,
  DetachVolumeCommand,
  type Instance,
  type Volume,
  type VolumeAttachment,
} from '@aws-sdk/client-ec2';
import * as z from 'zod';
import { unless } from '../../kernel/sdk-errors.ts';
import type { ResourceDetails, ResourceRef } from '../../records/entities/resource.ts';
import { NotReady, ProvisioningError, type VolumeSpec } from '../cloud.ts';
import { type Account, filter } from './account.ts';
import { ebsOptions, VOLUME_TYPES } from './ebs.ts';
import { asRefusal } from './errors.ts';

const volumeRequest = z.object({
  clientToken: z.string(),
  zone: z.string(),
  sizeGib: z.int(),
  type: z.enum(VOLUME_TYPES).default('gp3'),
  iops: z.int().optional(),
  throughputMib: z.int().optional(),
  encrypted: z.boolean().default(true),
  kmsKey: z.string().optional(),
});

/** The last letters of the device names that EC2 allows for data volumes, past those of instance stores. */
const DEVICE_LETTERS = [...'fghijklmnopqrstuvwxyz'];

export function prepareVolume(account: Account, spec: VolumeSpec): z.infer<typeof volumeRequest> {
  if (!spec.zone) throw new NotReady('it waits for its machine, whose zone it takes');
  const sizeGib = Math.ceil((spec.sizeMib ?? 1) / 1024);
  const options = ebsOptions(spec.attributes ?? {}, sizeGib);
  return { clientToken: account.clientToken(spec), zone: spec.zone, sizeGib, ...options };
}

export async function createVolume(account: Account, spec: VolumeSpec): Promise<ResourceDetails> {
  const request = volumeRequest.parse(spec.request);
  const command = new CreateVolumeCommand({
    ClientToken: request.clientToken,
    AvailabilityZone: request.zone,
    Size: request.sizeGib,
    VolumeType: request.type,
    Iops: request.iops,
    Throughput: request.throughputMib,
    Encrypted: request.encrypted,
    KmsKeyId: request.kmsKey,
    TagSpecifications: account.tagsFor(spec, `wisp-${spec.modelUuid.slice(-6)}-volume-${spec.id}`, 'volume'),
  });
  const [listed] = await account.volumes(spec);
  const volume = listed ?? (await account.ec2.send(command).catch(asRefusal));
  if (volume.State === 'available' || volume.State === 'in-use') return detailsOf(volume);
  if (volume.State === 'creating')
    throw new NotReady(`volume ${volume.VolumeId} is being created`, listed !== undefined);
  // EC2 checks a key only after it has accepted the request.
  const suspect = request.kmsKey ? `; check that key ${request.kmsKey} exists and may be used` : '';
  throw new ProvisioningError(`volume ${volume.VolumeId} is in the state "${volume.State}"${suspect}`);
}

export async function observeVolume(
  account: Account,
  resource: ResourceRef,
): Promise<ResourceDetails | undefined> {
  const [volume] = await account.volumes(resource);
  if (!volume) return undefined;
  const attachment = attachmentOf(volume);
  const heldBy =
    attachment && `volume ${volume.VolumeId} is ${attachment.State} on instance ${attachment.InstanceId}`;
  return { ...detailsOf(volume), heldBy };
}

/** A volume that is attached after launch is not deleted when its instance terminates. */
export async function attachVolume(
  account: Account,
  resource: ResourceRef,
  machine: ResourceRef,
): Promise<string[]> {
  const [[volume], [instance]] = await Promise.all([account.volumes(resource), account.instances(machine)]);
  if (!volume || !instance) throw new Error(`its ${volume ? 'instance' : 'volume'} cannot be found`);
  const { VolumeId = '', AvailabilityZone } = volume;
  const { InstanceId, Placement } = instance;
  if (AvailabilityZone !== Placement?.AvailabilityZone) {
    throw new Error(
      `volume ${VolumeId} is in ${AvailabilityZone}, and instance ${InstanceId} in ${Placement?.AvailabilityZone}`,
    );
  }
  const attachment =
    attachmentOf(volume) ??
    (await account.ec2.send(
      new AttachVolumeCommand({ VolumeId, InstanceId, Device: freeDevice(instance, VolumeId) }),
    ));
  if (attachment.InstanceId !== InstanceId)
    throw new Error(`volume ${VolumeId} is attached to instance ${attachment.InstanceId}`);
  if (attachment.State !== 'attached') throw new NotReady(`volume ${VolumeId} is ${attachment.State}`);
  // Nitro instances ignore the name that was asked for, and give the volume's id as the disk's serial number.
  return [
    `/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_${VolumeId.replace('-', '')}`,
    `/dev/xvd${attachment.Device?.at(-1)}`,
  ];
}

export async function detachVolume(account: Account, resource: ResourceRef): Promise<void> {
  for (const volume of await account.volumes(resource)) await startDetaching(account, volume);
  const heldBy = (await observeVolume(account, resource))?.heldBy;
  if (heldBy) throw new NotReady(heldBy);
}

/** Never forces the detachment, which can lose unflushed writes. Gives false if the instance is not Wisp's. */
export async function startDetaching(account: Account, volume: Volume): Promise<boolean> {
  const { InstanceId, State } = attachmentOf(volume) ?? {};
  if (!InstanceId) return true;
  if ((await account.everyInstance({}, filter('instance-id', InstanceId))).length === 0) return false;
  if (State !== 'attached') return true;
  await unless(
    'IncorrectState',
    account.ec2.send(new DetachVolumeCommand({ VolumeId: volume.VolumeId, InstanceId })),
  );
  return true;
}

export async function deleteVolume(account: Account, volume: Volume): Promise<void> {
  if (attachmentOf(volume)) await startDetaching(account, volume);
  else if (volume.State !== 'creating' && volume.State !== 'deleting') {
    await unless(
      'InvalidVolume.NotFound',
      account.ec2.send(new DeleteVolumeCommand({ VolumeId: volume.VolumeId })),
    );
  }
}

/** The volume is detached first, since Wisp may not touch it once the tags are gone. */
export async function releaseVolume(account: Account, volume: Volume): Promise<void> {
  if (!attachmentOf(volume) || !(await startDetaching(account, volume)))
    await account.untag([volume.VolumeId]);
}

function attachmentOf({ Attachments = [] }: Volume): VolumeAttachment | undefined {
  return Attachments.find(({ State }) => State !== 'detached');
}

/** The volume's id picks among the free names, so that concurrent attachments seldom ask for the same one. */
function freeDevice({ InstanceId, BlockDeviceMappings = [] }: Instance, volumeId: string): string {
  const free = DEVICE_LETTERS.filter(
    (letter) => !BlockDeviceMappings.some(({ DeviceName }) => DeviceName?.endsWith(`d${letter}`)),
  );
  const letter = free[Number.parseInt(volumeId.slice(-4), 16) % free.length];
  if (!letter) throw new Error(`instance ${InstanceId} already has ${DEVICE_LETTERS.length} volumes`);
  return `/dev/sd${letter}`;
}

function detailsOf({ VolumeId = '', AvailabilityZone }: Volume): ResourceDetails {
  return { location: VolumeId, zone: AvailabilityZone };
}

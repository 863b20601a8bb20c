import { DescribeImagesCommand } from '@aws-sdk/client-ec2';
import { GetParameterCommand } from '@aws-sdk/client-ssm';
import { UBUNTU_PARAMETERS } from '../../contract/stack/ec2-tags.ts';
import { unless } from '../../kernel/sdk-errors.ts';
import { ProvisioningError } from '../cloud.ts';
import type { Account } from './account.ts';
import { asRefusal } from './errors.ts';

interface Image {
  id: string;
  rootDevice: string;
  sizeGib: number;
}

/** Canonical's images have been on gp3 since this release. */
const FIRST_ON_GP3 = '23.10';

export async function ubuntuImageId({ ssm, region }: Account, base: string, arch: string): Promise<string> {
  const release = /^ubuntu@(\d\d\.\d\d)(\/stable)?$/.exec(base)?.[1];
  if (!release)
    throw new ProvisioningError(`Wisp finds only Ubuntu images, so ${base} needs the constraint image-id`);
  const disk = release < FIRST_ON_GP3 ? 'ebs-gp2' : 'ebs-gp3';
  const Name = `${UBUNTU_PARAMETERS}/${release}/stable/current/${arch}/hvm/${disk}/ami-id`;
  const id = (await unless('ParameterNotFound', ssm.send(new GetParameterCommand({ Name }))))?.Parameter
    ?.Value;
  if (!id) throw new ProvisioningError(`${region} has no image of ${base} for ${arch} (SSM has no ${Name})`);
  return id;
}

export async function describeImage({ ec2, region }: Account, id: string): Promise<Image> {
  const { Images = [] } = await ec2.send(new DescribeImagesCommand({ ImageIds: [id] })).catch(asRefusal);
  const root = Images[0]?.BlockDeviceMappings?.find(
    ({ DeviceName }) => DeviceName === Images[0]?.RootDeviceName,
  );
  if (!root?.DeviceName || !root.Ebs?.VolumeSize)
    throw new ProvisioningError(`${region} has no image ${id} on EBS`);
  return { id, rootDevice: root.DeviceName, sizeGib: root.Ebs.VolumeSize };
}

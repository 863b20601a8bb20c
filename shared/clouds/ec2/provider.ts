import { HOST } from '../../contract/host-paths.ts';
import { TAGS } from '../../contract/stack/ec2-tags.ts';
import { STACK_VARIABLES } from '../../contract/stack/wiring.ts';
import { MINUTE } from '../../contract/text/duration.ts';
import { type CloudProvider, taggedIn } from '../provider.ts';
import { EBS } from './ebs.ts';

export const ec2: CloudProvider<'regions' | 'readable-boot-data' | 'disks' | 'firewall'> = {
  capabilities: ['regions', 'readable-boot-data', 'disks', 'firewall'],
  constraints: [
    'allocate-public-ip',
    'arch',
    'cores',
    'image-id',
    'instance-type',
    'mem',
    'root-disk',
    'zones',
  ],
  authTypes: { 'access-key': { required: ['access-key', 'secret-key'], optional: ['session-token'] } },
  addable: 'yes',
  builtIn: ({ isLocal, region }) =>
    isLocal
      ? { name: 'aws', isDefault: false }
      : { name: 'aws', region, hasControllerRole: true, isDefault: true },
  modelResource: 'network',
  // EC2 is eventually consistent, and AWS says to allow up to five minutes.
  listingLag: 5 * MINUTE,
  storage: { provider: EBS, onMachines: ['rootfs', 'tmpfs', 'loop'] },
  pods: undefined,
  whereIs: (resource) => taggedIn(resource, `${TAGS.resource}=${resource.id}`),
  lostAgentRemedy: ({ region, owner }, { location }, wisp) => ({
    remedy: 'Start its instance if that is stopped, and otherwise its agent.',
    commands: [
      `aws ec2 start-instances${region ? ` --region ${region}` : ''} --instance-ids ${location}`,
      wisp('ssh', owner.id, 'sudo', `systemctl restart ${HOST.service}`),
    ],
  }),
  async connect(access, { variables }) {
    const table = variables[STACK_VARIABLES.ownerTag];
    if (!table) throw new Error(`${STACK_VARIABLES.ownerTag} is not set`);
    return new (await import('./ec2-cloud.ts')).Ec2Cloud(access, table);
  },
};

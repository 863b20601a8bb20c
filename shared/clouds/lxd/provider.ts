import { HOST } from '../../contract/host-paths.ts';
import { LOCALHOST } from '../../contract/lxd/localhost.ts';
import { LXD_SOCKET_VARIABLE } from '../../contract/stack/wiring.ts';
import { type CloudProvider, taggedIn } from '../provider.ts';
import { locationOf, lxcCommand, payloadOf } from './names.ts';
import { LXD_STORAGE } from './storage.ts';

export const lxd: CloudProvider<'readable-boot-data' | 'disks' | 'preflight' | 'profiles'> = {
  capabilities: ['readable-boot-data', 'disks', 'preflight', 'profiles'],
  constraints: [
    'arch',
    'cores',
    'image-id',
    'instance-type',
    'mem',
    'root-disk',
    'root-disk-source',
    'virt-type',
    'zones',
  ],
  authTypes: { certificate: { required: ['server-cert', 'client-cert', 'client-key'] } },
  addable: 'with-endpoint',
  builtIn: ({ hasLxd }) =>
    hasLxd ? { name: LOCALHOST, region: LOCALHOST, hasControllerRole: true, isDefault: true } : undefined,
  modelResource: 'profile',
  listingLag: 0,
  storage: { provider: LXD_STORAGE, onMachines: ['rootfs', 'tmpfs', 'loop'] },
  pods: undefined,
  whereIs(resource) {
    const { name, project } = payloadOf(resource);
    return name === undefined ? taggedIn(resource, resource.id) : locationOf(name, project);
  },
  lostAgentRemedy(machine, { instanceId = '' }) {
    const { project } = payloadOf(machine);
    return {
      remedy: `Start instance ${instanceId} if it is stopped or frozen, and otherwise its agent.`,
      commands: [
        lxcCommand(project, 'start', instanceId),
        `${lxcCommand(project, 'exec', instanceId)} -- systemctl restart ${HOST.service}`,
      ],
    };
  },
  connect: async (access, { variables }) =>
    new (await import('./lxd-cloud.ts')).LxdCloud(access, variables[LXD_SOCKET_VARIABLE]),
};

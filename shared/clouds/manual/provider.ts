import { HOST } from '../../contract/host-paths.ts';
import { startScript, sudoOn } from '../../records/entities/enrolled-host.ts';
import { type CloudProvider, taggedIn } from '../provider.ts';
import { DIRECTORIES } from '../storage.ts';

export const manual: CloudProvider<'enrolled-hosts'> = {
  capabilities: ['enrolled-hosts'],
  constraints: [],
  authTypes: {},
  addable: 'no',
  builtIn: () => ({ name: 'manual', isDefault: false }),
  modelResource: undefined,
  listingLag: 0,
  storage: { provider: DIRECTORIES, onMachines: ['rootfs', 'tmpfs', 'loop'] },
  pods: undefined,
  whereIs: (resource) => taggedIn(resource, resource.id),
  lostAgentRemedy: (_, details) => ({
    remedy: 'Start its host, or else its agent: with systemd where that runs, and otherwise with its script.',
    commands: [
      `${sudoOn(details)} systemctl restart ${HOST.service}`,
      `${sudoOn(details)} setsid -f ${startScript(details)}`,
    ],
  }),
  connect: async (_, { context }) => new (await import('./manual-cloud.ts')).ManualCloud(context),
};

import { join } from 'node:path';
import { LOCAL_CLOUD_SETTING } from '../../contract/stack/settings.ts';
import { type CloudProvider, taggedIn } from '../provider.ts';
import { DIRECTORIES } from '../storage.ts';

export const local: CloudProvider<'controller-host' | 'disks'> = {
  capabilities: ['controller-host', 'disks'],
  constraints: [],
  authTypes: {},
  addable: 'no',
  builtIn: ({ isLocal }) => (isLocal ? { name: 'local', isDefault: true } : undefined),
  modelResource: undefined,
  listingLag: 0,
  storage: { provider: DIRECTORIES, onMachines: ['rootfs', 'tmpfs'] },
  pods: undefined,
  // The payload is the resource's directory.
  whereIs: (resource) =>
    typeof resource.payload === 'string' ? resource.payload : taggedIn(resource, resource.id),
  lostAgentRemedy: (_, { location }) => ({
    remedy: `The controller starts a local agent that has died again within seconds. If this one stays silent, see ${location}/agent.log.`,
    commands: [],
  }),
  async connect(_, { variables }) {
    const directory = variables[LOCAL_CLOUD_SETTING.variable];
    if (!directory) throw new Error('this controller cannot use a cloud of type local');
    const agentFile = join(variables.LAMBDA_TASK_ROOT ?? '', 'agent.mjs');
    return new (await import('./local-cloud.ts')).LocalCloud({ directory, agentFile });
  },
};

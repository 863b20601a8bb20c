import { join } from 'node:path';
import { KubernetesCloud } from '../shared/clouds/kubernetes/kubernetes-cloud.ts';
import { LocalCloud } from '../shared/clouds/local/local-cloud.ts';
import { LOCAL_CLOUD_SETTING } from '../shared/contract/stack/settings.ts';
import type { CloudContext } from '../shared/features/context.ts';
import { variable } from './context.ts';

/** Only functions that act on clouds import this, so the API's bundle holds none of their libraries. */
export function cloudFactories(): CloudContext['clouds'] {
  const directory = process.env[LOCAL_CLOUD_SETTING.variable];
  const agentFile = join(process.env.LAMBDA_TASK_ROOT ?? '', 'agent.mjs');
  return {
    kubernetes: (access) => new KubernetesCloud(access),
    // The bundle runs a module's code when it is first imported, so only those who use EC2 pay for its SDK.
    ec2: async (access) =>
      new (await import('../shared/clouds/ec2/ec2-cloud.ts')).Ec2Cloud(access, variable('ownerTag')),
    ...(directory && { local: () => new LocalCloud({ directory, agentFile }) }),
  };
}

import { randomBytes } from 'node:crypto';
import { ApiError, type WispClient } from '../../shared/contract/api/client.ts';
import { readAll } from '../../shared/contract/api/paging.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import { CLOUD_SETTINGS, CLUSTER_ROLES } from '../../shared/contract/kubernetes/labels.ts';
import { CommandError } from '../errors.ts';
import { print, warn } from '../output/print.ts';
import { interruptible } from '../waiting.ts';
import { readKubeContext } from './kubeconfig.ts';
import { createRole, createServiceAccount } from './service-account.ts';

/** The user's own credential is used here, once, and never leaves this process. */
export async function addCluster(
  client: WispClient,
  name: string,
  contextName: string | undefined,
): Promise<void> {
  const context = await readKubeContext(contextName);
  const clouds = await readAll((cursor) => client.call('listClouds', { cursor }));
  if (clouds.some((cloud) => cloud.name === name))
    throw new CommandError(`cloud "${name}" already exists`, 'Choose another name.');
  const { uuid } = await client.call('showController', {});
  const cluster = await context.connect();
  const account = `wisp-${randomBytes(6).toString('hex')}`;
  await interruptible(async (signal) => {
    const role = await createRole(cluster, account, uuid);
    try {
      const token = await createServiceAccount(cluster, role, signal);
      await client.call('addCloud', {
        name,
        type: 'kubernetes',
        endpoint: context.endpoint,
        caCertificate: context.caCertificate,
        settings: {
          [CLOUD_SETTINGS.role]: account,
          ...(context.serverName && { [CLOUD_SETTINGS.serverName]: context.serverName }),
          ...(context.skipTlsVerify && { [CLOUD_SETTINGS.skipTlsVerify]: 'true' }),
        },
        credential: { name, authType: 'oauth2', attributes: { Token: token } },
      });
    } catch (error) {
      const byHand = `run "kubectl delete clusterrole ${account}"`;
      // Without an answer, the controller may have the cloud after all.
      if (error instanceof ApiError && error.transient)
        warn(`if "wisp clouds" does not list "${name}", ${byHand}.`);
      else {
        await cluster
          .delete(`${CLUSTER_ROLES}/${account}`, role)
          .catch((cause) => warn(`cannot delete the service account: ${messageOf(cause)}; ${byHand}.`));
      }
      throw error;
    }
  });
  print([
    `Added cloud "${name}": the cluster at ${context.endpoint}, as service account kube-system/${account}.`,
    `Run "wisp add-model NAME ${name}" to use it.`,
  ]);
}

import { existsSync } from 'node:fs';
import { startHost, stopHost } from '../../infra/local/control.ts';
import { WispClient } from '../../shared/contract/api/client.ts';
import { readAll } from '../../shared/contract/api/paging.ts';
import type { Output } from '../../shared/contract/api/routes/index.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import { SECOND } from '../../shared/contract/text/duration.ts';
import { controllerDirectories } from '../home/paths.ts';
import type { ControllerRecord, LocalHost } from '../home/settings.ts';
import { type ClusterAccount, clusterAccounts } from '../kubernetes/accounts.ts';
import { warn } from '../output/print.ts';
import { localPid } from './host.ts';

export interface Stranded {
  resources: Output<'listResources'>['items'];
  accounts: ClusterAccount[];
}

export const NOTHING_STRANDED: Stranded = { resources: [], accounts: [] };

const PATIENCE = 10 * SECOND;

/** What killing a controller would leave on other hosts and clouds. Only it knows, so a stopped one is started to ask. */
export async function strandedBy({ apiUrl, token }: ControllerRecord, local: LocalHost): Promise<Stranded> {
  const directory = controllerDirectories(local.id).data;
  if (!existsSync(directory)) return NOTHING_STRANDED;
  if ((await localPid(local)) !== undefined) {
    try {
      return await ask(apiUrl, token);
    } catch (error) {
      warn(`stopping the controller, which gave no answer: ${messageOf(error)}`);
      await stopHost(directory);
    }
  }
  // Work that is due would hand out the wrong address, so it moves aside only if its own is taken or gone.
  const host = await startHost({ directory }).catch(() => startHost({ directory, aside: true }));
  return ask(host.apiUrl, token).finally(() => stopHost(directory));
}

async function ask(url: string, token: string): Promise<Stranded> {
  const client = new WispClient({ url, token });
  const signal = AbortSignal.timeout(PATIENCE);
  const all = await readAll((cursor) => client.call('listResources', { cursor }, signal));
  return {
    resources: all.filter(({ capabilities }) => !capabilities.controllerHost),
    accounts: await clusterAccounts(client, signal),
  };
}

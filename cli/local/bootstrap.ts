import { randomBytes } from 'node:crypto';
import { type ListenAddress, readAdminSecret, startHost, stopHost } from '../../infra/local/control.ts';
import { WispClient } from '../../shared/contract/api/client.ts';
import { removeForGood } from '../../shared/contract/host/files.ts';
import { LOCAL_CLOUD_SETTING } from '../../shared/contract/stack/settings.ts';
import type { Connection } from '../connection.ts';
import { CommandError } from '../errors.ts';
import { findController, forgetController, makeCurrent, refuseUnfinished } from '../home/controllers.ts';
import { controllerDirectories } from '../home/paths.ts';
import { type ControllerRecord, type LocalHost, updateSettings } from '../home/settings.ts';
import { identify, redeem } from '../registration.ts';

export interface BootstrapRequest {
  name: string;
  port: number | undefined;
  listen?: ListenAddress | undefined;
  lxdSocket?: string | undefined;
  /** By template parameter name. */
  parameters: Record<string, string>;
  makeCurrent: boolean;
}

/** Either gives a running, registered controller, or undoes all that it did. `furnish` is its last step. */
export async function bootstrapLocal(
  request: BootstrapRequest,
  signal: AbortSignal,
  furnish?: (connection: Connection) => Promise<void>,
): Promise<ControllerRecord> {
  const { name } = request;
  const local = { id: `${name}-${randomBytes(4).toString('hex')}` };
  await claimName(name, local);
  try {
    const record = await startAndRegister(request, local);
    if (signal.aborted) throw new CommandError('it was interrupted', 'Nothing is left of the controller.');
    const client = new WispClient({ url: record.apiUrl, token: record.token });
    await furnish?.({ controller: record, client, prefix: '' });
    await updateSettings((settings) => {
      forgetController(settings, name);
      settings.controllers.push(record);
      if (request.makeCurrent) makeCurrent(settings, name);
    });
    return record;
  } catch (error) {
    const { data, cloud } = controllerDirectories(local.id);
    await stopHost(data);
    for (const directory of [data, cloud]) await removeForGood(directory);
    await updateSettings((settings) => forgetController(settings, name));
    throw error;
  }
}

function claimName(name: string, local: LocalHost): Promise<void> {
  return updateSettings((settings) => {
    refuseUnfinished(settings, name);
    if (findController(settings, name)) {
      throw new CommandError(`controller "${name}" already exists`, 'Choose another name.');
    }
    settings.bootstrapping.push({ name, local });
  });
}

async function startAndRegister(
  { name, port, listen, lxdSocket, parameters }: BootstrapRequest,
  local: LocalHost,
): Promise<ControllerRecord> {
  const { data, cloud } = controllerDirectories(local.id);
  const { apiUrl, tls } = await startHost({
    directory: data,
    port,
    listen,
    lxdSocket,
    parameters: { ...parameters, [LOCAL_CLOUD_SETTING.parameter]: cloud },
  });
  const uuid = await identify(apiUrl);
  const account = await redeem(apiUrl, await readAdminSecret(data));
  return { name, uuid, apiUrl, ...account, local: { ...local, tls: tls && { ...tls } } };
}

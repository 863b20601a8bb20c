import type { ConfigValues } from '../../shared/contract/api/schemas/charm.ts';
import type { ControllerRecord } from '../home/settings.ts';
import { type BootstrapRequest, bootstrapLocal } from '../local/bootstrap.ts';
import { enrol, withFreeHost } from './enrol.ts';
import type { SshTarget } from './target.ts';

export const FIRST_MODEL = 'default';

/** Either gives a controller whose first model has the host as machine 0, or undoes all that it did. */
export function bootstrapManual(
  target: SshTarget,
  request: BootstrapRequest,
  config: ConfigValues,
  signal: AbortSignal,
): Promise<ControllerRecord> {
  return withFreeHost(target, (host) => {
    const listen = request.listen ?? wayBack(host.shell.clientAddress);
    return bootstrapLocal({ ...request, listen }, signal, async (connection) => {
      await connection.client.call('addModel', { name: FIRST_MODEL, cloud: 'manual', config });
      await enrol(host, { ...connection, model: FIRST_MODEL }, signal);
      connection.controller.currentModel = FIRST_MODEL;
    });
  });
}

/** The address that this client's SSH came from is the likeliest at which the host can reach it. */
function wayBack(address: string | undefined): BootstrapRequest['listen'] {
  return address === undefined || ['127.0.0.1', '::1'].includes(address) ? undefined : { host: address };
}

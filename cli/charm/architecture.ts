import { mergeConstraints, parseConstraints } from '../../shared/contract/api/schemas/constraints.ts';
import { HOST_ARCHITECTURE } from '../../shared/contract/host/architecture.ts';
import { LOCALHOST } from '../../shared/contract/lxd/localhost.ts';
import { DEFAULT_ARCHITECTURE } from '../charmhub/release.ts';
import type { ModelConnection } from '../connection.ts';

/** The architecture of the machines that an application with these constraints would get. */
export async function architectureOf(
  { client, model, controller }: ModelConnection,
  constraints?: string,
): Promise<string> {
  const [inherited, { cloud, capabilities }] = await Promise.all([
    client.call('getConstraints', { model }),
    client.call('showModel', { model }),
  ]);
  const { arch } = parseConstraints(mergeConstraints(inherited.constraints, constraints));
  const onThisHost = (capabilities.controllerHost || cloud === LOCALHOST) && controller.local;
  return arch ?? (onThisHost ? HOST_ARCHITECTURE : DEFAULT_ARCHITECTURE);
}

import type { ModelStatus } from '../../shared/contract/api/schemas/status.ts';
import { own } from '../../shared/contract/lists.ts';
import { machineId } from '../../shared/contract/names.ts';
import type { ModelConnection } from '../connection.ts';
import { CommandError } from '../errors.ts';
import { type SshTarget, sshTarget } from '../host/target.ts';
import { valid } from '../input/values.ts';
import { requireUnit } from '../views/units.ts';

/** A machine's directory and perhaps its unit, on the local cloud, or else a login. `instance` is set if a cloud made the machine. */
export type Destination = LocalDestination | { login: SshTarget; instance: string | undefined };

export interface LocalDestination {
  directory: string;
  unit: string | undefined;
}

/** The account that Ubuntu's images give their keys to. */
const CLOUD_USER = 'ubuntu';

/** `target` is `[user@]unit` or `[user@]machine`. */
export function findDestination(
  { controller }: ModelConnection,
  status: ModelStatus,
  target: string,
): Destination {
  const [, user, name = ''] = /^(?:(.*)@)?(.*)$/s.exec(target) ?? [];
  const unit = name.includes('/') ? requireUnit(status, name) : undefined;
  const exec = `wisp exec ${unit ? '--unit' : '--machine'} ${name} COMMAND`;
  if (status.model.type === 'caas') {
    const pod = unit?.['provider-id'] ?? 'POD';
    throw new CommandError(
      'the units of a Kubernetes model are pods, which have no SSH server',
      `Use "kubectl exec -it -n ${status.model.name} ${pod} -- sh", "kubectl cp" or "${exec}".`,
    );
  }
  const id = unit?.machine ?? valid(machineId)(name);
  const machine = own(status.machines, id);
  if (!machine) throw new CommandError(`machine ${id} not found`, 'See "wisp machines".');

  const login = machine['ssh-login'] ?? (machine.directory ? undefined : machine['dns-name']);
  if (login !== undefined) {
    // The controller's text is parsed as a user's would be, so it cannot become an option of ssh.
    const found = sshTarget(login);
    const usual = machine['ssh-login'] ? found.user : CLOUD_USER;
    return {
      login: { ...found, user: user === undefined ? usual : sshTarget(`${user}@host`).user },
      instance: machine['ssh-login'] ? undefined : machine['instance-id'],
    };
  }
  if (!machine.directory)
    throw new CommandError(`machine ${id} has no address yet`, `Wait with "wisp wait-for machine ${id}".`);
  if (!controller.local)
    throw new CommandError(`machine ${id} belongs to the controller's own user`, `Use "${exec}".`);
  if (user !== undefined) throw new CommandError(`machine ${id} is on the local cloud, and has no users`);
  return { directory: machine.directory, unit: unit?.name };
}

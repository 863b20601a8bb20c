import type { Change } from '../../kernel/change.ts';
import { Collection } from '../../kernel/store/collection.ts';
import type { ResourceDetails, ResourceRef } from './resource.ts';

/**
 * An agent or a volume on an enrolled host. The controller cannot inspect a host, so these records are all that the
 * manual cloud knows. An entry is deleted when the agent confirms its removal, or a user forgets the leftover.
 */
export interface HostEntry extends ResourceRef {
  details: ResourceDetails;
  /** For a volume: the id of its machine's entry. */
  host?: string;
  /** For a machine: each of its volumes, and whether the agent is asked to delete that volume. */
  volumes?: Record<string, 'keep' | 'delete'>;
  /** For a machine: why the agent cannot uninstall itself. */
  fault?: string | undefined;
}

/** By resource id. */
export const hostEntries = new Collection<HostEntry>('hosts');

export const MAKES_NO_MACHINES = 'the manual cloud cannot make machines';

export async function dropHostEntry(change: Change, id: string): Promise<void> {
  const entry = await change.get(hostEntries.key(id));
  if (!entry) return;
  change.delete(hostEntries.key(id));
  const host = entry.host === undefined ? undefined : await change.get(hostEntries.key(entry.host));
  if (!host?.volumes) return;
  delete host.volumes[id];
  change.put(hostEntries.key(host.id), host);
}

/** The prefix that runs a command as root on an enrolled host. */
export function sudoOn({ login }: ResourceDetails): string {
  return login === 'localhost' || login === '127.0.0.1' ? 'sudo' : `ssh ssh://${login} sudo`;
}

/** The command that runs an enrolled host's agent. */
export function startScript({ location }: ResourceDetails): string {
  return `sh ${location.slice(location.indexOf('/'))}/start`;
}

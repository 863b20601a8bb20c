import type { Change } from '../../kernel/change.ts';
import { Collection } from '../../kernel/store/collection.ts';
import type { ResourceDetails, ResourceRef } from './resource.ts';

/**
 * An agent or a volume that is on a host. The controller cannot look at a host, so these records are the manual
 * cloud's whole truth: one goes when the agent says so, or when a user forgets it.
 */
export interface HostEntry extends ResourceRef {
  details: ResourceDetails;
  /** Of a volume: the entry of its machine. */
  host?: string;
  /** Of a machine: each of its volumes, and whether its agent is asked to delete it. */
  volumes?: Record<string, 'keep' | 'delete'>;
  /** Of a machine: why its agent cannot uninstall itself. */
  fault?: string | undefined;
}

/** By resource id. */
export const hostEntries = new Collection<HostEntry>('hosts');

export async function dropHostEntry(change: Change, id: string): Promise<void> {
  const entry = await change.get(hostEntries.key(id));
  if (!entry) return;
  change.delete(hostEntries.key(id));
  const host = entry.host === undefined ? undefined : await change.get(hostEntries.key(entry.host));
  if (!host?.volumes) return;
  delete host.volumes[id];
  change.put(hostEntries.key(host.id), host);
}

/** What comes before a command that is to run as root on an enrolled host. */
export function sudoOn({ login }: ResourceDetails): string {
  return login === 'localhost' || login === '127.0.0.1' ? 'sudo' : `ssh ssh://${login} sudo`;
}

/** The command that runs an enrolled host's agent. */
export function startScript({ location }: ResourceDetails): string {
  return `sh ${location.slice(location.indexOf('/'))}/start`;
}

export const MAKES_NO_MACHINES = 'the manual cloud cannot make machines';

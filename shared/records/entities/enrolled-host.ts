import type { Change } from '../../kernel/change.ts';
import { Collection } from '../../kernel/store/collection.ts';
import type { ResourceDetails, ResourceRef } from './resource.ts';

/**
 * An agent or a volume that is on a host. The controller cannot look at a host, so these records are the manual
 * cloud's whole truth: one goes when the agent says so, or when a user forgets it.
 */
export interface Holding extends ResourceRef {
  details: ResourceDetails;
  /** Of a volume: the holding of its machine. */
  host?: string;
  /** Of a machine: each of its volumes, and whether its agent is asked to delete it. */
  volumes?: Record<string, 'keep' | 'delete'>;
  /** Of a machine: why its agent cannot uninstall itself. */
  fault?: string | undefined;
}

/** By resource id. */
export const holdings = new Collection<Holding>('hosts');

export async function dropHolding(change: Change, id: string): Promise<void> {
  const holding = await change.get(holdings.key(id));
  if (!holding) return;
  change.delete(holdings.key(id));
  const host = holding.host === undefined ? undefined : await change.get(holdings.key(holding.host));
  if (!host?.volumes) return;
  delete host.volumes[id];
  change.put(holdings.key(host.id), host);
}

// What the agent of an enrolled host is asked to remove, and its confirmations.

import type { Parsed } from '../../contract/api/routes/index.ts';
import type { Change } from '../../kernel/change.ts';
import { dropHostEntry, hostEntries } from '../../records/entities/enrolled-host.ts';
import { models } from '../../records/entities/model.ts';
import { isWanted, resources, saveResource } from '../../records/entities/resource.ts';
import type { AgentToken } from '../../records/entities/token.ts';

/** The volumes that the agent is to delete. Undefined, at no cost in reads, unless the machine is an enrolled host. */
export async function volumesToDiscard(change: Change, agent: AgentToken): Promise<string[] | undefined> {
  if (agent.host === undefined) return undefined;
  const volumes = Object.entries((await change.get(hostEntries.key(agent.host)))?.volumes ?? {});
  if (!agent.tombstone) return volumes.flatMap(([id, fate]) => (fate === 'delete' ? [id] : []));
  // The agent is about to uninstall itself, so it also gets the volumes that the worker has yet to ask it to delete.
  const [model, ...records] = await Promise.all([
    change.get(models.key(agent.model)),
    ...volumes.map(([id]) => change.get(resources.key(agent.model, id))),
  ]);
  const allGo = model?.destruction?.removal.storage === 'destroy';
  return records.flatMap((volume) =>
    volume && (volume.state === 'deleting' || (isWanted(volume) && allGo)) ? [volume.id] : [],
  );
}

/** An agent may confirm only a volume that it was asked to delete. */
export async function confirmVolume(change: Change, agent: AgentToken, id: string): Promise<void> {
  if (!(await volumesToDiscard(change, agent))?.includes(id)) return;
  await dropHostEntry(change, id);
  await lookAgain(change, agent.model, id);
}

/**
 * Records that the agent has uninstalled itself, or why it cannot. This can come without a removal, as after
 * `release-host --force`.
 */
export async function confirmMachine(
  change: Change,
  agent: AgentToken,
  { machine, fault }: Omit<Parsed<'confirmRemoval'>, 'volumes'>,
): Promise<void> {
  const host = agent.host === undefined ? undefined : await change.get(hostEntries.key(agent.host));
  if (!host || (!machine && fault === host.fault)) return;
  if (machine) await dropHostEntry(change, host.id);
  else change.put(hostEntries.key(host.id), { ...host, fault });
  await lookAgain(change, agent.model, host.id);
}

async function lookAgain(change: Change, model: string, id: string): Promise<void> {
  const resource = await change.get(resources.key(model, id));
  if (!resource) return;
  saveResource(change, { ...resource, attempts: 0, retryAt: undefined });
  change.markDue({ kind: 'disposal', model, id });
}

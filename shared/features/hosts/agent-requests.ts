// What the agent of an enrolled host is asked to remove, and its word that it has.

import type { Parsed } from '../../contract/api/routes/index.ts';
import type { Change } from '../../kernel/change.ts';
import { dropHostEntry, hostEntries } from '../../records/entities/enrolled-host.ts';
import { models } from '../../records/entities/model.ts';
import { isWanted, resources, saveResource } from '../../records/entities/resource.ts';
import type { AgentToken } from '../../records/entities/token.ts';

/** The volumes to delete. Undefined for any other machine, which pays no read for it. */
export async function volumesToDiscard(change: Change, agent: AgentToken): Promise<string[] | undefined> {
  if (agent.host === undefined) return undefined;
  const volumes = Object.entries((await change.get(hostEntries.key(agent.host)))?.volumes ?? {});
  if (!agent.tombstone) return volumes.flatMap(([id, fate]) => (fate === 'delete' ? [id] : []));
  // This is the agent's last chance, so it is also given those that the worker has yet to ask for.
  const [model, ...records] = await Promise.all([
    change.get(models.key(agent.model)),
    ...volumes.map(([id]) => change.get(resources.key(agent.model, id))),
  ]);
  const allGo = model?.destruction?.removal.storage === 'destroy';
  return records.flatMap((volume) =>
    volume && (volume.state === 'deleting' || (isWanted(volume) && allGo)) ? [volume.id] : [],
  );
}

/** An agent can speak only for a volume that it was asked to delete. */
export async function confirmVolume(change: Change, agent: AgentToken, id: string): Promise<void> {
  if (!(await volumesToDiscard(change, agent))?.includes(id)) return;
  await dropHostEntry(change, id);
  await lookAgain(change, agent.model, id);
}

/** A machine that is not being removed may say so too, as after `release-host --force`. */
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

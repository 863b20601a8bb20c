// Which agents a commit concerns. `loadSurroundings` goes from a unit to the records that decide its hooks, and this is
// the inverse: from a changed record to its watchers, the agents of the units that it concerns.

import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { messageOf } from '../../contract/errors.ts';
import { WORKER_EVENTS } from '../../contract/stack/wiring.ts';
import type { Commit, Context } from '../../kernel/context.ts';
import type { Edit } from '../../kernel/store/transaction.ts';
import type { HostEntry } from '../../records/entities/enrolled-host.ts';
import type { Machine } from '../../records/entities/machine.ts';
import type { Relation } from '../../records/entities/relation.ts';
import type { Resource } from '../../records/entities/resource.ts';
import type { Storage } from '../../records/entities/storage.ts';
import type { Token } from '../../records/entities/token.ts';
import { type Unit, units } from '../../records/entities/unit.ts';

/**
 * Names a set of agents: those of the machines that host this entity.
 * `neighbours` means the applications related to `id`.
 */
const watchersSchema = z.object({
  model: z.string(),
  kind: z.enum(['model', 'application', 'neighbours', 'relation', 'machine', 'unit', 'resource']),
  id: z.string(),
});
export type Watchers = z.infer<typeof watchersSchema>;

export const wakeAgentsDetail = z.object({
  watchers: z.array(watchersSchema),
  correlationId: z.string().optional(),
});

/** Asks the worker to wake the agents that a commit concerns. A lost event only delays them until their next poll. */
export async function wakeWatchers({ bus, log, trace }: Context, commit: Commit): Promise<void> {
  const watchers = watchersOfCommit(commit);
  if (watchers.length === 0) return;
  await bus
    .publish(WORKER_EVENTS.agents, { watchers, correlationId: trace.id })
    .catch((error: unknown) => log.warn('cannot wake agents', { cause: messageOf(error) }));
}

/** Leaves out the agent that made the commit, which already knows of it. */
function watchersOfCommit({ edits, actor }: Commit): Watchers[] {
  // A machine that has just been added has no agent yet, and one that has just gone has no connection.
  const skipped = new Set([edits.some(leavesTaskWaiting) ? undefined : actor]);
  const watchers = new Map<string, Watchers>();
  for (const edit of edits) {
    for (const each of watchersOf(edit)) {
      if (edit.key.sk.startsWith('machine#') && !(edit.before && edit.after)) skipped.add(each.id);
      watchers.set(`${each.model} ${each.kind} ${each.id}`, each);
    }
  }
  return [...watchers.values()].filter(({ kind, id }) => kind !== 'machine' || !skipped.has(id));
}

/** A hook's end may let a task begin, which only a poll shows to the agent. */
function leavesTaskWaiting({ key, after }: Edit): boolean {
  return units.contains(key) && ((after as Unit | undefined)?.tasks ?? []).some(({ run }) => !run);
}

function watchersOf(edit: Edit): Watchers[] {
  const { key, before, after } = edit;
  const [partition, model = ''] = key.pk.split('#');
  if (partition === 'models') return before && after ? [{ model: key.sk, kind: 'model', id: '' }] : [];
  if (partition === 'tokens') return ofToken(after as Token | undefined);
  if (partition === 'hosts') return ofHostEntry(edit as Edit<HostEntry>);
  if (partition === 'resources') return ofResource(edit as Edit<Resource>);
  if (partition !== 'model' && partition !== 'data') return [];

  const named = (kind: Watchers['kind'], id: string | undefined): Watchers[] =>
    id === undefined ? [] : [{ model, kind, id }];
  const cut = key.sk.indexOf('#');
  const id = key.sk.slice(cut + 1);
  switch (key.sk.slice(0, cut)) {
    case 'application':
      return before && after ? [...named('application', id), ...named('neighbours', id)] : [];
    case 'leader':
    case 'secret-stamp':
      return named('application', id);
    case 'stamp':
      if (id.startsWith('#')) return after ? named('relation', id.slice(1)) : [];
      return before && after ? named('neighbours', id) : [];
    case 'relation': {
      const relation = (after ?? before) as Relation | undefined;
      const ends = relation ? [relation.provider, relation.requirer] : [];
      return ends.flatMap((end) => (end.remote ? [] : named('application', end.application)));
    }
    case 'machine': {
      const machine = after as Machine | undefined;
      // An emptied, dying machine's agent is about to get a tombstone, which wakes it.
      const isEmptied = machine?.removal && machine.units.length === 0;
      return isEmptied ? [] : named('machine', id);
    }
    case 'unit':
      return named('machine', (after as Unit | undefined)?.machine);
    case 'storage':
      return before ? named('unit', (after as Storage | undefined)?.unit) : [];
    default:
      return [];
  }
}

function ofToken(token: Token | undefined): Watchers[] {
  if (token?.kind !== 'agent' || !token.tombstone) return [];
  return [{ model: token.model, kind: 'machine', id: token.machine }];
}

function ofHostEntry({ after }: Edit<HostEntry>): Watchers[] {
  if (!after || !Object.values(after.volumes ?? {}).includes('delete')) return [];
  return [{ model: after.modelUuid, kind: 'resource', id: after.id }];
}

/** Most writes to a resource are about tries at the cloud, which make no hook due. */
function ofResource({ before, after }: Edit<Resource>): Watchers[] {
  if (!before || after?.state !== 'ready') return [];
  const { attachment, profiles } = before.state === 'ready' ? before : {};
  const earlier = [before.details, attachment, profiles?.applied];
  if (isDeepStrictEqual(earlier, [after.details, after.attachment, after.profiles?.applied])) return [];

  return [{ model: after.modelUuid, kind: 'resource', id: after.id }];
}

import { type Change, transact } from '../../kernel/change.ts';
import type { Context } from '../../kernel/context.ts';
import { recordEvent } from '../../records/entities/event.ts';
import type { Reference } from '../../records/entities/remote-controller.ts';
import { type Problem, recordProblem } from '../../records/entities/remote-problem.ts';
import { impliedRemoval } from '../../records/entities/removal.ts';
import { dropReference, type Saas, saases, TERMINATED } from '../../records/entities/saas.ts';
import { doomRelation } from '../relations/ending.ts';

export interface Health {
  problem?: Problem | undefined;
  status?: { current: string; message: string } | undefined;
}

/** Writes only what changed, with one event for each change of state. An outage touches no relation and no data. */
export function recordHealth(
  context: Context,
  reference: Reference,
  { problem, status }: Health,
): Promise<void> {
  return updateSaas(context, reference, async (change, saas) => {
    if (saas.problem?.reason !== problem?.reason) {
      const type = problem ? 'saas-error' : 'saas-recovered';
      note(change, reference, type, problem?.message ?? 'the offering controller answers again');
      // A forced removal does not wait for a controller that is known not to answer.
      change.markDue({ kind: 'removal', model: reference.model });
    }
    saas.problem = recordProblem(saas.problem, problem, change.now);
    if (status && (status.current !== saas.status.current || status.message !== saas.status.message)) {
      saas.status = { ...status, since: change.now };
    }
  });
}

/** Records that the offering side no longer has this consumer, whichever side ended it. */
export function recordEnded(context: Context, reference: Reference): Promise<void> {
  return updateSaas(context, reference, async (change, saas) => {
    const target = { kind: 'saas', id: saas.name } as const;
    const cause = saas.removal ?? impliedRemoval(target, change.now);
    await Promise.all(saas.relations.map((id) => doomRelation(change, reference.model, id, cause)));
    if (!saas.removal) note(change, reference, 'saas-terminated', TERMINATED);
    Object.assign(saas, { endedAt: change.now, problem: undefined });
    dropReference(change, saas);
    change.markDue({ kind: 'removal', model: reference.model });
  });
}

function updateSaas(
  context: Context,
  { model, saas: name, saasId }: Reference,
  update: (change: Change, saas: Saas) => Promise<void>,
): Promise<void> {
  return transact(context, async (change) => {
    const saas = await change.get(saases.key(model, name));
    if (saas?.id !== saasId || saas.endedAt !== undefined) return;
    await update(change, saas);
    change.put(saases.key(model, name), saas);
  });
}

function note(
  change: Change,
  { model, modelName, saas }: Reference,
  type: 'saas-error' | 'saas-recovered' | 'saas-terminated',
  message: string,
): void {
  recordEvent(change, { uuid: model, name: modelName }, undefined, {
    type,
    entity: { kind: 'saas', id: saas },
    message,
  });
}

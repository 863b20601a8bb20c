import type { Output, Parsed } from '../../contract/api/routes/index.ts';
import { WispError } from '../../contract/errors.ts';
import { applicationOf } from '../../contract/names.ts';
import type { Change } from '../../kernel/change.ts';
import { applicationStatuses } from '../../records/entities/application.ts';
import { leaders } from '../../records/entities/leader.ts';
import type { Model } from '../../records/entities/model.ts';
import { runningTask } from '../../records/entities/task.ts';
import type { AgentToken } from '../../records/entities/token.ts';
import { type Run, saveUnit, type Unit, units } from '../../records/entities/unit.ts';
import { recordStatus } from '../hooks/history.ts';
import { mostSevere } from '../status/unit-status.ts';
import { requireOwnUnit } from './own-unit.ts';

// The agent's requests that take effect at once, unlike a hook's writes, which commit when it succeeds.

export function requireRun(unit: Unit, id: string): Run {
  if (unit.run?.id === id) return unit.run;
  throw new WispError('refused', `the controller no longer waits for this hook of ${unit.name}`);
}

export async function requireRunningUnit(
  change: Change,
  agent: AgentToken,
  request: { unit: string; run: string },
): Promise<{ model: Model; unit: Unit }> {
  const own = await requireOwnUnit(change, agent, request.unit);
  if (runningTask(own.unit)?.run?.id !== request.run) requireRun(own.unit, request.run);
  return own;
}

export async function setStatus(
  change: Change,
  agent: AgentToken,
  request: Parsed<'setStatus'>,
): Promise<void> {
  const { unit } = await requireRunningUnit(change, agent, request);
  const { status, message } = request;
  const key = applicationStatuses.key(agent.model, applicationOf(unit.name));
  if (request.application) await requireLeadership(change, agent, unit);
  const previous = request.application ? await change.get(key) : unit.workload;
  if (previous?.status === status && previous.message === message) return;
  const workload = { status, message, since: change.now };
  if (request.application) return change.put(key, workload);
  saveUnit(change, agent.model, { ...unit, workload });
  await recordStatus(change, agent.model, unit.name, { type: 'workload', status, message });
}

export async function requeueHook(
  change: Change,
  agent: AgentToken,
  request: Parsed<'requeueHook'>,
): Promise<void> {
  const { unit } = await requireOwnUnit(change, agent, request.unit);
  saveUnit(change, agent.model, { ...unit, run: { ...requireRun(unit, request.run), requeued: true } });
}

export async function readApplicationStatus(
  change: Change,
  agent: AgentToken,
  request: Parsed<'applicationStatus'>,
): Promise<Output<'applicationStatus'>> {
  const { unit } = await requireRunningUnit(change, agent, request);
  await requireLeadership(change, agent, unit);
  const application = applicationOf(unit.name);
  const [set, members] = await Promise.all([
    change.get(applicationStatuses.key(agent.model, application)),
    change.list(units.range(agent.model, `${application}/`)),
  ]);
  const unknown = { status: 'unknown', message: '' };
  const byUnit = members.map(({ name, workload }) => [name, workload ?? unknown] as const);
  const derived = mostSevere(
    byUnit.map(([, workload]) => workload),
    ({ status }) => status,
  );
  return { ...(set ?? derived ?? unknown), units: Object.fromEntries(byUnit) };
}

export async function reportFault(
  change: Change,
  agent: AgentToken,
  request: Parsed<'reportFault'>,
): Promise<void> {
  const { unit } = await requireOwnUnit(change, agent, request.unit);
  const { message } = request;
  saveUnit(change, agent.model, { ...unit, fault: { message, since: unit.fault?.since ?? change.now } });
  await recordStatus(change, agent.model, unit.name, { type: 'juju-unit', status: 'failed', message });
}

export async function requireLeadership(change: Change, agent: AgentToken, unit: Unit): Promise<void> {
  const key = leaders.key(agent.model, applicationOf(unit.name));
  if ((await change.get(key))?.unit !== unit.name)
    throw new WispError('forbidden', 'this unit is not the leader');
  change.guard(key);
}

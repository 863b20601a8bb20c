import type { Parsed } from '../../contract/api/routes/index.ts';
import type { Enqueued } from '../../contract/api/routes/task.ts';
import { EXEC_ACTION } from '../../contract/api/schemas/polled-task.ts';
import { requireAction } from '../../contract/charm/actions.ts';
import { WispError } from '../../contract/errors.ts';
import { LIMITS } from '../../contract/limits.ts';
import { applicationOf } from '../../contract/names.ts';
import { compareNames } from '../../contract/text/order.ts';
import type { Change } from '../../kernel/change.ts';
import { requireApplication } from '../../records/entities/application.ts';
import { leaders } from '../../records/entities/leader.ts';
import { machines } from '../../records/entities/machine.ts';
import { type Model, notFound } from '../../records/entities/model.ts';
import { takeNumbers } from '../../records/entities/sequences.ts';
import { type Operation, tasksOf } from '../../records/entities/task.ts';
import { requireUnit, units } from '../../records/entities/unit.ts';
import type { User } from '../../records/entities/user.ts';
import { readUnitCharm } from '../../records/state/unit-charm.ts';
import { refuseWithPods } from '../pods/refusals.ts';
import { checkParameters } from './parameters.ts';
import { deliver } from './queue.ts';

// Units and machines that are in error or dying accept tasks too, since that is when tasks are most needed.

export async function enqueueAction(
  change: Change,
  model: Model,
  user: User,
  request: Parsed<'runAction'>,
): Promise<Enqueued> {
  const [application = '', other] = new Set(request.units.map(applicationOf));
  if (other) throw new WispError('invalid-request', 'all units must be of the same application');
  const receivers = await resolveUnits(change, model, request.units);
  // After a refresh, units may run different charms.
  // An operation has one set of parameters, so the first unit's charm decides.
  const first = await requireUnit(change, model, receivers[0] ?? '');
  const { actions = {} } = (await readUnitCharm(change, model, first)).description;
  const { schema, parallel, executionGroup } = requireAction(actions, application, request.action);
  const parameters = await checkParameters(schema, request.parameters);
  const { action } = request;
  return enqueue(change, model.uuid, {
    user: user.name,
    action,
    parameters,
    parallel,
    executionGroup,
    receivers,
  });
}

export async function enqueueCommand(
  change: Change,
  model: Model,
  user: User,
  { command, timeoutMs, parallel, executionGroup, ...targets }: Parsed<'runCommand'>,
): Promise<Enqueued> {
  const found = await Promise.all([
    resolveMachines(change, model, targets.machines),
    resolveUnits(change, model, targets.units),
    ...[...new Set(targets.applications)].map((name) => unitsOf(change, model, name)),
  ]);
  return enqueue(change, model.uuid, {
    user: user.name,
    action: EXEC_ACTION,
    parameters: {},
    command,
    timeoutMs,
    parallel,
    executionGroup,
    receivers: found.flat(),
  });
}

export async function enqueue(
  change: Change,
  model: string,
  wanted: Omit<Operation, 'id' | 'enqueuedAt' | 'delivered'>,
): Promise<Enqueued> {
  const receivers = [...new Set(wanted.receivers)].sort(compareNames);
  if (receivers.length === 0) throw new WispError('refused', 'there is no unit or machine to run it on');
  if (receivers.length > LIMITS.tasksPerOperation) {
    const cause = `it would make ${receivers.length} tasks, over the limit of ${LIMITS.tasksPerOperation}`;
    throw new WispError('too-large', cause, 'Name fewer targets at a time.');
  }
  const id = 1 + (await takeNumbers(change, model, 'task', 1 + receivers.length));
  const operation = { ...wanted, id, receivers, enqueuedAt: change.now, delivered: 0 };
  await deliver(change, model, operation);
  return { operation: id, tasks: tasksOf(operation) };
}

function resolveUnits(change: Change, model: Model, names: string[]): Promise<string[]> {
  const resolve = async (name: string): Promise<string> => {
    if (!name.endsWith('/leader')) return (await requireUnit(change, model, name)).name;
    const application = await requireApplication(change, model, applicationOf(name));
    const leader = await change.get(leaders.key(model.uuid, application.name));
    if (leader?.unit) return leader.unit;
    const hint = 'Name a unit, or try again when one of its agents is running.';
    throw new WispError('refused', `application "${application.name}" has no leader`, hint);
  };
  return Promise.all(names.map(resolve));
}

async function unitsOf(change: Change, model: Model, application: string): Promise<string[]> {
  await requireApplication(change, model, application);
  return (await change.list(units.range(model.uuid, `${application}/`))).map(({ name }) => name);
}

async function resolveMachines(change: Change, model: Model, ids: string[] | 'all'): Promise<string[]> {
  if (ids === 'all' || ids.length > 0)
    refuseWithPods(model, 'there are no machines', 'Use --unit or --application.');
  if (ids === 'all') return (await change.list(machines.range(model.uuid))).map(({ id }) => id);
  await change.prefetch(ids.map((id) => machines.key(model.uuid, id)));
  for (const id of ids)
    if (!(await change.get(machines.key(model.uuid, id)))) throw notFound(model, 'machine', id);
  return ids;
}

import type { Output, Parsed } from '../../contract/api/routes/index.ts';
import { isFinished } from '../../contract/api/schemas/task.ts';
import { WispError } from '../../contract/errors.ts';
import { LIMITS } from '../../contract/limits.ts';
import { jsonBytes } from '../../contract/text/exact-json.ts';
import { type Change, transact } from '../../kernel/change.ts';
import type { KeyedContext } from '../../kernel/context.ts';
import { type Model, models } from '../../records/entities/model.ts';
import {
  type OpenTask,
  operations,
  type Receiver,
  taskLogs,
  taskOutputs,
  taskProgress,
} from '../../records/entities/task.ts';
import type { AgentToken } from '../../records/entities/token.ts';
import type { Unit } from '../../records/entities/unit.ts';
import { addressOf } from '../../records/state/lookups.ts';
import { loadSurroundings } from '../../records/state/surroundings.ts';
import { proxyVariables } from '../models/site-options.ts';
import { closeTask, receiverKey } from '../tasks/queue.ts';
import { applyWrites, isRejection } from './finish-hook.ts';
import { requireOwnUnit } from './own-unit.ts';
import { takeSnapshot } from './snapshot.ts';

interface OwnTask {
  id: number;
  receiver: string;
  record: Receiver;
  open: OpenTask;
  model: Model;
  unit?: Unit | undefined;
}

/** Finds a task only in the queues of the agent's own machine and units. */
async function findOwnTask(
  change: Change,
  agent: AgentToken,
  request: { task: number; unit?: string | undefined },
): Promise<OwnTask | undefined> {
  const receiver = request.unit ?? agent.machine;
  const [model, record, own] = await Promise.all([
    change.get(models.key(agent.model)),
    change.get(receiverKey(agent.model, receiver)),
    request.unit === undefined ? undefined : requireOwnUnit(change, agent, request.unit),
    change.get(taskProgress.key(agent.model, request.task)),
  ]);
  const open = record?.tasks?.find(({ id }) => id === request.task);
  return model && record && open && { id: open.id, receiver, record, open, model, unit: own?.unit };
}

export async function beginTask(
  change: Change,
  agent: AgentToken,
  request: Parsed<'beginTask'>,
): Promise<Output<'beginTask'>> {
  const task = await findOwnTask(change, agent, request);
  if (!task) return {};
  const { id, open, model, unit } = task;
  const progress = await change.get(taskProgress.key(model.uuid, id));
  const operation = await change.get(operations.key(model.uuid, open.operation));
  // The task was cancelled before it reached this queue.
  if (!operation || operation.pruned || (progress && isFinished(progress.status))) {
    await closeTask(change, model.uuid, task);
    return {};
  }
  if (open.run && open.run.id !== request.run) {
    const message = 'the agent stopped while it ran';
    await closeTask(change, model.uuid, task, { status: open.aborting ? 'aborted' : 'failed', message });
    return {};
  }
  open.run ??= { id: request.run, startedAt: change.now };
  change.put(receiverKey(model.uuid, task.receiver), task.record);
  change.put(taskProgress.key(model.uuid, id), progress ?? { status: 'running', startedAt: change.now });
  const { action, parameters, command, timeoutMs } = operation;
  const order = { id, action, parameters, command, timeoutMs };
  if (!unit) return { order: { ...order, environment: proxyVariables(model) } };
  const { state } = await loadSurroundings(change, model, unit);
  const address = addressOf(state, unit.machine);
  if (address === undefined) throw new WispError('busy', `machine ${unit.machine} has no address yet`);
  const snapshot = await takeSnapshot(change, state, unit, address);
  const { id: relationId, remoteUnit } = operation.fromMachine?.relation ?? {};
  return { order, hook: { ...snapshot, name: action, timeoutMs, relationId, remoteUnit } };
}

/** Past its limit the log loses its oldest entries. */
export async function logTask(change: Change, agent: AgentToken, request: Parsed<'logTask'>): Promise<void> {
  const key = taskLogs.key(agent.model, request.task);
  const [task, log = []] = await Promise.all([findOwnTask(change, agent, request), change.get(key)]);
  if (task?.open.run?.id !== request.run) throw new WispError('refused', `task ${request.task} is over`);
  const { number, time, message } = request;
  if (number <= (log.at(-1)?.number ?? -1)) return;
  log.push({ number, time, message });
  while (jsonBytes(log) > LIMITS.taskLogBytes) log.shift();
  change.guard(receiverKey(agent.model, task.receiver));
  change.put(key, log);
}

/** A task's writes commit with its result, as a hook's do. Those that are refused fail it. */
export async function finishTask(
  context: KeyedContext,
  agent: AgentToken,
  request: Parsed<'finishTask'>,
): Promise<void> {
  try {
    await transact(context, (change) => finish(context, change, agent, request));
  } catch (error) {
    if (!isRejection(error)) throw error;
    const failure = `its writes were refused: ${error.message}`;
    await transact(context, (change) =>
      finish(context, change, agent, { ...request, failure, writes: undefined }),
    );
  }
}

async function finish(
  context: KeyedContext,
  change: Change,
  agent: AgentToken,
  request: Parsed<'finishTask'>,
): Promise<void> {
  const task = await findOwnTask(change, agent, request);
  if (task?.open.run?.id !== request.run) return;
  const { failure, output, writes } = request;
  if (task.unit && writes) await applyWrites(context, change, task.model, task.unit, writes);
  // A task that exited before its agent heard of the cancellation has had its effect, so it is not `aborted`.
  const aborted = task.open.aborting && output.exitCode === undefined;
  const status = aborted ? 'aborted' : failure === undefined ? 'completed' : 'failed';
  const operation = operations.key(agent.model, task.open.operation);
  if (status === 'completed' && (await change.get(operation))?.fromMachine) {
    // A daemon may call juju-exec each minute, and would soon push users' operations out of the history.
    change.delete(operation);
    change.delete(taskProgress.key(agent.model, task.id));
    return closeTask(change, agent.model, task);
  }
  await closeTask(change, agent.model, task, { status, message: failure });
  change.put(taskOutputs.key(agent.model, task.id), output);
}

import type { Parsed } from '../../contract/api/routes/index.ts';
import { EXEC_ACTION } from '../../contract/api/schemas/polled-task.ts';
import { WispError } from '../../contract/errors.ts';
import { LIMITS } from '../../contract/limits.ts';
import type { Change } from '../../kernel/change.ts';
import type { AgentToken } from '../../records/entities/token.ts';
import { enqueue } from '../tasks/enqueue.ts';
import { receiverKey } from '../tasks/queue.ts';
import { requireOwnUnit } from './own-unit.ts';

/** Queues a command that `juju-exec` was given on the agent's machine, and gives its task. */
export async function enqueueOwnCommand(
  change: Change,
  agent: AgentToken,
  { unit: name, command, relation }: Parsed<'runOwnCommand'>,
): Promise<number> {
  change.actor = agent.machine;
  const unit = name === undefined ? undefined : (await requireOwnUnit(change, agent, name)).unit;
  if (relation && !unit?.relations[relation.id]) throw new WispError('not-found', 'relation not found');
  const receiver = name ?? agent.machine;
  const { tasks = [] } = (await change.get(receiverKey(agent.model, receiver))) ?? {};
  if (tasks.length >= LIMITS.tasksPerReceiver)
    throw new WispError('too-large', `${tasks.length} tasks are waiting already, which is the limit`);
  const { operation } = await enqueue(change, agent.model, {
    user: name ?? `machine ${agent.machine}`,
    action: EXEC_ACTION,
    parameters: {},
    command,
    parallel: false,
    receivers: [receiver],
    fromMachine: { relation },
  });
  return operation + 1;
}

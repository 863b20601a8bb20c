import type { taskRoutes } from '../../../shared/contract/api/routes/task.ts';
import { enqueueOwnCommand } from '../../../shared/features/agents/own-command.ts';
import { beginTask, finishTask, logTask } from '../../../shared/features/agents/running-task.ts';
import { requireAccess, requireRightToRunCode } from '../../../shared/features/models/access.ts';
import { cancelTask } from '../../../shared/features/tasks/cancel.ts';
import { enqueueAction, enqueueCommand } from '../../../shared/features/tasks/enqueue.ts';
import {
  listOperations,
  reportTask,
  requireTask,
  showOperation,
} from '../../../shared/features/tasks/report.ts';
import { Change, transact } from '../../../shared/kernel/change.ts';
import { readDescription } from '../../../shared/records/entities/application.ts';
import type { Handlers } from '../call.ts';

export const taskHandlers: Handlers<keyof typeof taskRoutes> = {
  listActions: async ({ context, model, input }) => ({
    actions: (await readDescription(new Change(context), model, input.application)).actions ?? {},
  }),

  runAction: ({ changeModel, user, input }) =>
    changeModel('changes', (change, model) => enqueueAction(change, model, user, input)),

  runCommand: ({ changeModel, user, input }) =>
    changeModel('changes', (change, model) => {
      requireRightToRunCode(model, user);
      return enqueueCommand(change, model, user, input);
    }),

  listOperations: ({ context, model, input }) => listOperations(context, model, input),

  showOperation: ({ context, model, input }) => showOperation(context, model, input.operation),

  async showTask({ context, model, user, input }) {
    const task = await requireTask(context, model, input.task);
    if (task.operation.command !== undefined) requireAccess(model, user, 'admin');
    return reportTask(context, model, task);
  },

  // No guard rail may keep a task from being cancelled, since a removal can be waiting for it.
  cancelTask: ({ context, changeModel, input }) =>
    changeModel('administers', async (change, model) =>
      cancelTask(change, model.uuid, await requireTask(context, model, input.task)),
    ),

  runOwnCommand: async ({ context, agent, input }) => ({
    task: await transact(context, (change) => enqueueOwnCommand(change, agent, input)),
  }),

  beginTask: ({ context, agent, input }) => transact(context, (change) => beginTask(change, agent, input)),

  async logTask({ context, agent, input }) {
    await transact(context, (change) => logTask(change, agent, input));
    return {};
  },

  async finishTask({ context, agent, input }) {
    await finishTask(context, agent, input);
    return {};
  },
};

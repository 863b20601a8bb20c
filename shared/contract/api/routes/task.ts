import * as z from 'zod';
import { LIMITS } from '../../limits.ts';
import { applicationName, machineId, unitName } from '../../names.ts';
import type { Route } from '../route.ts';
import { actionName, charmAction, executionGroup } from '../schemas/action.ts';
import { empty, inModel, message, milliseconds, pageOf, paging } from '../schemas/common.ts';
import { hookSnapshot, hookWrites } from '../schemas/hook.ts';
import {
  operationSummary,
  taskCommand,
  taskId,
  taskLogEntry,
  taskOrder,
  taskOutput,
  taskParameters,
  taskReport,
  taskSummary,
  unitOrLeader,
} from '../schemas/task.ts';

const enqueued = z.object({
  operation: z.int(),
  tasks: z.array(taskSummary.pick({ id: true, receiver: true })),
});
export type Enqueued = z.infer<typeof enqueued>;

const inRun = { task: taskId, unit: unitName.optional(), run: z.uuid() };

export const taskRoutes = {
  listActions: {
    method: 'GET',
    path: '/v1/models/{model}/applications/{application}/actions',
    access: 'read',
    action: 'list actions',
    input: z.strictObject({ ...inModel, application: applicationName }),
    output: z.object({ actions: z.record(z.string(), charmAction) }),
  },
  runAction: {
    method: 'POST',
    path: '/v1/models/{model}/operations',
    access: 'write',
    action: 'run action',
    description: 'Makes a task for each unit, or none. The units are of one application.',
    input: z.strictObject({
      ...inModel,
      units: z.array(unitOrLeader).min(1).max(LIMITS.tasksPerOperation),
      action: actionName,
      parameters: taskParameters.default({}),
    }),
    output: enqueued,
  },
  runCommand: {
    method: 'POST',
    path: '/v1/models/{model}/commands',
    access: 'admin',
    action: 'run command',
    description: 'On the local cloud it needs a controller admin.',
    input: z.strictObject({
      ...inModel,
      command: taskCommand,
      units: z.array(unitOrLeader).max(LIMITS.tasksPerOperation).default([]),
      applications: z.array(applicationName).max(LIMITS.tasksPerOperation).default([]),
      machines: z.union([z.array(machineId).max(LIMITS.tasksPerOperation), z.literal('all')]).default([]),
      timeoutMs: milliseconds.min(1).optional(),
      parallel: z.boolean().default(true),
      executionGroup: executionGroup.optional(),
    }),
    output: enqueued,
  },
  listOperations: {
    method: 'GET',
    path: '/v1/models/{model}/operations',
    access: 'read',
    action: 'list operations',
    description: 'Newest first.',
    input: z.strictObject({ ...inModel, ...paging }),
    output: pageOf(operationSummary),
  },
  showOperation: {
    method: 'GET',
    path: '/v1/models/{model}/operations/{operation}',
    access: 'read',
    action: 'show operation',
    input: z.strictObject({ ...inModel, operation: taskId }),
    output: operationSummary,
  },
  showTask: {
    method: 'GET',
    path: '/v1/models/{model}/tasks/{task}',
    access: 'write',
    action: 'show task',
    description: 'Results may hold passwords, so a command of `runCommand` needs admin access.',
    input: z.strictObject({ ...inModel, task: taskId }),
    output: taskReport,
  },
  cancelTask: {
    method: 'POST',
    path: '/v1/models/{model}/tasks/{task}/cancellation',
    access: 'write',
    action: 'cancel task',
    description: 'A running task is `aborting` until its agent has killed it. A finished one stays as it is.',
    input: z.strictObject({ ...inModel, task: taskId }),
    output: taskSummary,
  },
  runOwnCommand: {
    method: 'POST',
    path: '/v1/agent/commands',
    access: 'agent',
    action: 'queue a command',
    description:
      "For `juju-exec`. It makes a task of the unit or, without one, of the agent's machine. Its operation is deleted when it completes.",
    input: z.strictObject({
      unit: unitName.optional(),
      command: taskCommand,
      relation: z.strictObject({ id: z.int().min(0), remoteUnit: unitName.optional() }).optional(),
    }),
    output: z.object({ task: z.int() }),
  },
  beginTask: {
    method: 'POST',
    path: '/v1/agent/tasks/{task}/start',
    access: 'agent',
    action: 'start a task',
    description:
      'Gives no `order` when the task is over. A task that another run has begun fails, and so never runs twice.',
    input: z.strictObject(inRun),
    output: z.object({ order: taskOrder.optional(), hook: hookSnapshot.optional() }),
  },
  logTask: {
    method: 'POST',
    path: '/v1/agent/tasks/{task}/log',
    access: 'agent',
    action: "log a task's progress",
    description: 'Entries are numbered upwards. Sending one again stores nothing.',
    input: z.strictObject({ ...inRun, number: z.int().min(0), ...taskLogEntry.shape }),
    output: empty,
  },
  finishTask: {
    method: 'POST',
    path: '/v1/agent/tasks/{task}/result',
    access: 'agent',
    action: 'finish a task',
    description: 'Does nothing when the run is over already.',
    input: z.strictObject({
      ...inRun,
      failure: message.optional(),
      output: taskOutput,
      writes: hookWrites.optional(),
    }),
    output: empty,
  },
} as const satisfies Record<string, Route>;

import { type Command, Option } from 'commander';
import { readAll } from '../../shared/contract/api/paging.ts';
import { actionName } from '../../shared/contract/api/schemas/action.ts';
import {
  type OperationSummary,
  TASK_STATUSES,
  type TaskStatus,
  type Values,
} from '../../shared/contract/api/schemas/task.ts';
import { hasCode } from '../../shared/contract/errors.ts';
import { applicationName, machineId, unitName } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelConnection, type ModelOptions, modelOption } from '../connection.ts';
import { each, listOf, oneOf, valid, wholeNumber } from '../input/values.ts';
import { type DataFormat, type FormatOptions, formatOption, printData } from '../output/format.ts';
import { print, printError } from '../output/print.ts';
import { forEachTarget } from '../targets.ts';
import {
  plainFormatOption,
  printTasks,
  readTasks,
  type TaskOptions,
  taskReader,
  untilFinished,
  waitOption,
} from '../task/follow.ts';
import { operationDocument, operationsTable, receiverKind, taskDocument } from '../task/views.ts';

interface Filters {
  applications?: string[];
  apps?: string[];
  units?: string[];
  machines?: string[];
  actions?: string[];
  status?: (TaskStatus | 'error')[];
}

type Waiting = { wait?: number; watch?: true };

const DEFAULT_LIMIT = 50;

export function addOperationCommands(program: Command): void {
  const applications = listOf(valid(applicationName));
  defineCommand(program, {
    name: 'operations',
    aliases: ['list-operations'],
    action: 'list operations',
    summary: 'list the latest runs of actions and commands',
    details: 'Commands are listed as the action juju-exec. Each filter takes a list with commas.',
    examples: ['operations', 'operations --apps store --status failed'],
  })
    .addOption(modelOption())
    .addOption(plainFormatOption())
    .option('--applications <names>', 'only on these applications; also --apps', applications)
    .addOption(new Option('--apps <names>').argParser(applications).hideHelp())
    .option('--units <names>', 'only on these units', listOf(valid(unitName)))
    .option('--machines <ids>', 'only on these machines', listOf(valid(machineId)))
    .option('--actions <names>', 'only of these actions', listOf(valid(actionName)))
    .option(
      '--status <statuses>',
      'only with these statuses',
      listOf(oneOf('status', [...TASK_STATUSES, 'error'])),
    )
    .option(
      '--limit <count>',
      `list at most this many (default: ${DEFAULT_LIMIT})`,
      wholeNumber('--limit', 0),
    )
    .option('--offset <count>', 'skip this many of the newest', wholeNumber('--offset', 0))
    .action(listOperations);

  withWaiting(
    defineCommand(program, {
      name: 'show-operation',
      action: 'show operation',
      summary: 'show an operation and the results of its tasks',
      examples: ['show-operation 1', 'show-operation 1 --watch'],
    }),
  )
    .argument('<id>', "the operation's number", wholeNumber('an operation id', 1))
    .addOption(formatOption(['yaml', 'json']))
    .action(showOperation);

  withWaiting(
    defineCommand(program, {
      name: 'show-task',
      action: 'show task',
      summary: "show one task's status and results",
      examples: ['show-task 2', 'show-task 2 --wait 5m --format yaml'],
    }),
  )
    .argument('<id>', "the task's number", wholeNumber('a task id', 1))
    .addOption(plainFormatOption())
    .action(showTask);

  defineCommand(program, {
    name: 'cancel-task',
    action: 'cancel task',
    summary: 'cancel pending tasks, and kill running ones with their children',
    examples: ['cancel-task 2 3'],
  })
    .argument('<ids...>', "the tasks' numbers", each(wholeNumber('a task id', 1)))
    .addOption(modelOption())
    .addOption(formatOption(['yaml', 'json']))
    .action(cancelTasks);
}

function withWaiting(command: Command): Command {
  return command
    .addOption(modelOption())
    .addOption(waitOption('wait this long for it to finish').conflicts('watch'))
    .option('--watch', 'wait until it finishes');
}

function matches({ action, status, tasks }: OperationSummary, filters: Filters): boolean {
  const { applications = [], apps = [], units = [], machines = [] } = filters;
  const hosts = [...applications, ...apps, ...units, ...machines];
  const isWanted = (receiver: string): boolean =>
    hosts.some((host) => receiver === host || receiver.startsWith(`${host}/`));
  return (
    (filters.actions?.includes(action) ?? true) &&
    (filters.status?.includes(status) ?? true) &&
    (hosts.length === 0 || tasks.some(({ receiver }) => isWanted(receiver)))
  );
}

/** Someone who may not read the results still sees what ran, and how it ended. */
async function documentOf(connection: ModelConnection, operation: OperationSummary): Promise<Values> {
  const tasks = await readTasks(connection, operation.tasks).catch((error) => {
    if (!hasCode(error, 'forbidden')) throw error;
    return [];
  });
  return operationDocument(operation, tasks);
}

async function listOperations(
  options: ModelOptions & Filters & Pick<TaskOptions, 'format'> & { limit?: number; offset?: number },
): Promise<void> {
  const connection = await connectToModel(options.model);
  const { client, model } = connection;
  const { format, offset = 0 } = options;
  const end = offset + (options.limit || DEFAULT_LIMIT);
  let found = 0;
  const matching = await readAll(async (cursor) => {
    const page = await client.call('listOperations', { model, cursor, limit: 100 });
    const items = page.items.filter((operation) => matches(operation, options));
    found += items.length;
    return { items, next: found > end ? undefined : page.next };
  });
  const shown = matching.slice(offset, end).reverse();
  if (format === 'plain') print(shown.length > 0 ? operationsTable(shown) : 'No matching operations.');
  else {
    const documents: Values = {};
    for (const operation of shown) documents[operation.id] = await documentOf(connection, operation);
    await printData(format, documents);
  }
  if (found > end) printError(`There are older ones. Add --offset ${end} to see them.`);
}

async function showOperation(
  operation: number,
  options: ModelOptions & Waiting & FormatOptions<DataFormat>,
): Promise<void> {
  const connection = await connectToModel(options.model);
  const { client, model } = connection;
  const read = (): Promise<OperationSummary> => client.call('showOperation', { model, operation });
  const waitMs = options.watch ? Infinity : options.wait;
  const summary = await (waitMs ? untilFinished(connection, read, waitMs) : read());
  await printData(options.format, await documentOf(connection, summary));
}

async function showTask(id: number, options: ModelOptions & Waiting & TaskOptions): Promise<void> {
  const connection = await connectToModel(options.model);
  const read = taskReader(connection, id);
  const waitMs = options.watch ? Infinity : options.wait;
  const task = await (waitMs ? untilFinished(connection, read, waitMs) : read());
  if (options.format === 'plain') await printTasks([task], 'plain');
  else await printData(options.format, taskDocument(task));
}

async function cancelTasks(ids: number[], options: ModelOptions & FormatOptions<DataFormat>): Promise<void> {
  const { client, model } = await connectToModel(options.model);
  const actions: Values[] = [];
  try {
    await forEachTarget('cancel task', ids, async (task) => {
      const { receiver, status } = await client.call('cancelTask', { model, task });
      actions.push({ id: String(task), [receiverKind(receiver)]: receiver, status });
    });
  } finally {
    if (actions.length > 0) await printData(options.format, { actions });
  }
}

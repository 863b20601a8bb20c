import type { Command } from 'commander';
import { actionName, type CharmAction } from '../../shared/contract/api/schemas/action.ts';
import { unitOrLeader } from '../../shared/contract/api/schemas/task.ts';
import { requireAction } from '../../shared/contract/charm/actions.ts';
import { own } from '../../shared/contract/lists.ts';
import { applicationName, applicationOf } from '../../shared/contract/names.ts';
import { MINUTE } from '../../shared/contract/text/duration.ts';
import { counted } from '../../shared/contract/text/words.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelOption } from '../connection.ts';
import { UsageError } from '../errors.ts';
import { valid } from '../input/values.ts';
import { type FormatOptions, formatOption, printData } from '../output/format.ts';
import { print, printError, printText } from '../output/print.ts';
import { table } from '../output/table.ts';
import { addTaskOptions, asFailedStart, followOperation, type TaskOptions } from '../task/follow.ts';

export function addActionCommands(program: Command): void {
  defineCommand(program, {
    name: 'actions',
    aliases: ['list-actions'],
    action: 'list actions',
    summary: "list the actions of an application's charm",
    examples: ['actions store', 'actions store --schema'],
  })
    .argument('<application>', 'the application', valid(applicationName))
    .addOption(modelOption())
    .addOption(formatOption())
    .option('--schema', "give each action's whole schema")
    .action(listActions);

  defineCommand(program, {
    name: 'show-action',
    action: 'show action',
    summary: 'describe an action and its parameters',
    examples: ['show-action store backup'],
  })
    .argument('<application>', 'the application', valid(applicationName))
    .argument('<action>', 'the action', valid(actionName))
    .addOption(modelOption())
    .action(showAction);

  const run = defineCommand(program, {
    name: 'run',
    action: 'run action',
    summary: 'run an action on units, and wait for its results',
    details: 'It works on a unit in error. The exit code is 1 unless every task succeeds.',
    examples: ['run store/leader backup', 'run store/0 store/1 backup file.name=today --wait 10m'],
  })
    .usage('[options] <units...> <action> [key[.key]=value...]')
    .argument('<words...>', 'units or APPLICATION/leader, the action, and then its parameters as YAML values')
    .addOption(modelOption())
    .option('--params <file>', 'a YAML file of parameters, or - for standard input')
    .option('--string-args', 'take the values on the command line as text');
  addTaskOptions(run, 'how long to wait; the action goes on afterwards (default: 60s)').action(runAction);
}

async function listActions(
  application: string,
  options: ModelOptions & FormatOptions & { schema?: true },
): Promise<void> {
  const { client, model } = await connectToModel(options.model);
  const actions = Object.entries((await client.call('listActions', { model, application })).actions).sort();
  if (options.format === 'tabular' && !options.schema) {
    if (actions.length === 0) return print(`No actions defined for ${application}.`);
    const rows = actions.map(([name, { description }]) => [name, description.trim().replace(/\s+/g, ' ')]);
    return print(table(['Action', 'Description'], rows));
  }
  const detail = ({ schema, description }: CharmAction): unknown => (options.schema ? schema : description);
  const document = Object.fromEntries(actions.map(([name, action]) => [name, detail(action)]));
  await printData(options.format === 'tabular' ? 'yaml' : options.format, document);
}

async function showAction(application: string, name: string, options: ModelOptions): Promise<void> {
  const { client, model } = await connectToModel(options.model);
  const { actions } = await client.call('listActions', { model, application });
  const { description, schema } = requireAction(actions, application, name);
  const { properties = {}, required } = schema;
  printText(description);
  if (Object.keys(Object(properties)).length > 0) {
    print(['', 'Arguments']);
    await printData('yaml', properties);
  }
  if (Array.isArray(required) && required.length > 0) print(['', `Required: ${required.join(', ')}`]);
}

async function runAction(
  words: string[],
  options: ModelOptions & TaskOptions & { params?: string; stringArgs?: true },
): Promise<void> {
  const split = words.findIndex((word) => !word.includes('/') || word.includes('='));
  if (split === 0) throw new UsageError(`name a unit first, such as ${words[0]}/0 or ${words[0]}/leader`);
  const [name, ...pairs] = split < 0 ? [] : words.slice(split);
  if (name === undefined) throw new UsageError('no action specified');
  const [units, action] = [words.slice(0, split).map(valid(unitOrLeader)), valid(actionName)(name)];
  const connection = await connectToModel(options.model);
  const { client, model } = connection;
  const { readParameters } = await import('../task/parameters.ts');
  const application = applicationOf(units[0] ?? '');
  const { actions } = await client.call('listActions', { model, application }).catch(asFailedStart);
  const given = { file: options.params, pairs, asText: options.stringArgs };
  const parameters = await readParameters(own(actions, action)?.schema, given);
  const enqueued = await client.call('runAction', { model, units, action, parameters }).catch(asFailedStart);
  if (!options.background) {
    printError(`Running operation ${enqueued.operation} with ${counted(enqueued.tasks.length, 'task')}`);
    printError(enqueued.tasks.map(({ id, receiver }) => `  - task ${id} on ${receiver}`));
  }
  await followOperation(connection, enqueued, options, options.wait || MINUTE);
}

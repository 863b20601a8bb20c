import { type Command, Option } from 'commander';
import { executionGroup } from '../../shared/contract/api/schemas/action.ts';
import { unitOrLeader } from '../../shared/contract/api/schemas/task.ts';
import { applicationName, machineId } from '../../shared/contract/names.ts';
import { MINUTE } from '../../shared/contract/text/duration.ts';
import { shellQuote } from '../../shared/contract/text/shell.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelOption } from '../connection.ts';
import { UsageError } from '../errors.ts';
import { listOf, valid } from '../input/values.ts';
import { addTaskOptions, asFailedStart, followOperation, type TaskOptions } from '../task/follow.ts';

interface ExecOptions extends ModelOptions, TaskOptions {
  all?: true;
  unit?: string[];
  application?: string[];
  app?: string[];
  machine?: string[];
  parallel: boolean;
  executionGroup?: string;
}

export function addExecCommand(program: Command): void {
  const applications = listOf(valid(applicationName));
  const exec = defineCommand(program, {
    name: 'exec',
    action: 'run command',
    summary: 'run a shell command on units or machines',
    details:
      "On a unit it runs in the charm's directory with the hook tools, even if the unit is in error. " +
      'It needs admin access to the model. The exit code is 1 unless it succeeds everywhere.',
    examples: ['exec --unit store/0 -- config-get port', "exec --all 'df -h | head -2'"],
  })
    .argument('<command...>', 'one line for bash, or a program and its arguments')
    .addOption(modelOption())
    .option('-u, --unit <units>', 'units or APPLICATION/leader, with commas', listOf(valid(unitOrLeader)))
    .option('-a, --application <names>', 'every unit of these applications', applications)
    .addOption(new Option('--app <names>').argParser(applications).hideHelp())
    .option('--machine <ids>', 'machines, with commas', listOf(valid(machineId)))
    .addOption(new Option('--all', 'every machine').conflicts(['unit', 'application', 'app', 'machine']))
    .option('--parallel', "do not wait for the machine's other hooks and tasks", true)
    .option('--no-parallel', "take turns with the machine's hooks; also --parallel=false")
    .option('--execution-group <name>', 'take turns with the tasks of this group', valid(executionGroup));
  addTaskOptions(exec, 'how long to wait, and to let the command run (default: 5m)').action(runCommand);
}

/** One word is a line for the shell. Several are a program and its arguments, each kept whole. */
function shellLine(words: string[]): string {
  return words.length === 1
    ? words.join('')
    : words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : shellQuote(word))).join(' ');
}

async function runCommand(words: string[], options: ExecOptions): Promise<void> {
  const { all, unit: units, application = [], app = [], machine, parallel, executionGroup } = options;
  const applications = [...application, ...app];
  if (!all && !units && !machine && applications.length === 0)
    throw new UsageError('name a target with --unit, --application, --machine or --all');
  const connection = await connectToModel(options.model);
  const waitMs = options.wait || 5 * MINUTE;
  const enqueued = await connection.client
    .call('runCommand', {
      model: connection.model,
      command: shellLine(words),
      units,
      applications,
      machines: all ? 'all' : machine,
      timeoutMs: options.background || waitMs === Infinity ? undefined : waitMs,
      parallel,
      executionGroup,
    })
    .catch(asFailedStart);
  await followOperation(connection, enqueued, options, waitMs);
}

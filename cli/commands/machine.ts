import type { Command } from 'commander';
import { readStatus } from '../../shared/contract/api/paging.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { machineId } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelOption } from '../connection.ts';
import { CommandError, UsageError } from '../errors.ts';
import { baseOption, constraintsOption, type MachineOptions, warnOfIgnored } from '../flags/constraints.ts';
import { hostPlacement, type SshTarget } from '../host/target.ts';
import { each, valid, wholeNumber } from '../input/values.ts';
import { type FormatOptions, formatOption, printAs } from '../output/format.ts';
import { print } from '../output/print.ts';
import { sections } from '../output/table.ts';
import { leftoverLines, leftoversOfKind } from '../views/health.ts';
import { machineTable } from '../views/status-tables.ts';

export function addMachineCommands(program: Command): void {
  defineCommand(program, {
    name: 'add-machine',
    action: 'add machines',
    summary: 'add empty machines to a model',
    details:
      'With ssh:, it enrols an existing host through your own SSH settings, as root or with passwordless sudo. A host that already has an agent is refused.',
    examples: ['add-machine -n 2', 'add-machine ssh:ubuntu@db1.example'],
  })
    .argument('[host]', 'an existing host, as ssh:[user@]host[:port]', hostPlacement)
    .addOption(modelOption())
    .option('-n <count>', 'how many (default: 1)', wholeNumber('-n', 1, LIMITS.machinesPerRequest))
    .addOption(baseOption())
    .addOption(constraintsOption())
    .action(addMachine);

  defineCommand(program, {
    name: 'machines',
    aliases: ['list-machines'],
    action: 'list machines',
    summary: "list a model's machines",
    examples: ['machines'],
  })
    .addOption(modelOption())
    .addOption(formatOption())
    .action((options: ModelOptions & FormatOptions) => showMachines([], options));

  defineCommand(program, {
    name: 'show-machine',
    action: 'show machines',
    summary: 'show machines in full',
    details: 'A local machine also shows its directory and the process of its agent.',
    examples: ['show-machine 0 --format json'],
  })
    .argument('[ids...]', 'the machines (default: all)', each(valid(machineId)))
    .addOption(modelOption())
    .addOption(formatOption(['yaml', 'json', 'tabular']))
    .action(showMachines);
}

async function addMachine(
  host: SshTarget | undefined,
  options: ModelOptions & MachineOptions & { n?: number },
): Promise<void> {
  if (host) {
    const { model, ...others } = options;
    if (Object.keys(others).length > 0)
      throw new UsageError('an existing host is enrolled as it is, so it takes no flag but -m');
    return (await import('../host/add.ts')).addHost(host, model);
  }
  const connection = await connectToModel(options.model);
  const { client, model } = connection;
  const { n: count, base, constraints } = options;
  const { machines } = await client.call('addMachines', { model, count, base, constraints });
  await warnOfIgnored(connection, constraints);
  print(machines.map((id) => `created machine ${id}`));
}

async function showMachines(ids: string[], options: ModelOptions & FormatOptions): Promise<void> {
  const { client, model, prefix } = await connectToModel(options.model);
  const status = await readStatus(client, model);
  const missing = ids.find((id) => !status.machines[id]);
  if (missing) throw new CommandError(`machine ${missing} not found`, 'See "wisp machines".');
  const entries = Object.entries(status.machines).filter(([id]) => ids.length === 0 || ids.includes(id));
  const machines = Object.fromEntries(entries);
  const leftovers = ids.length === 0 ? leftoversOfKind(status, 'machine') : undefined;
  await printAs(options.format, { model: status.model.name, machines, leftovers }, () =>
    entries.length > 0 || leftovers
      ? sections(machineTable(machines), leftoverLines(leftovers, prefix))
      : [`Model "${status.model.name}" has no machines.`],
  );
}

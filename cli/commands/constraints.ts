import type { Command } from 'commander';
import { parseConstraints } from '../../shared/contract/api/schemas/constraints.ts';
import { applicationName, machineId } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelOption } from '../connection.ts';
import { moreConstraints, warnOfIgnored } from '../flags/constraints.ts';
import { each, valid } from '../input/values.ts';
import { type DataFormat, type FormatOptions, formatOption, printData } from '../output/format.ts';
import { print } from '../output/print.ts';

type ShowOptions = ModelOptions & FormatOptions<'constraints' | DataFormat>;

const FORMATS = ['constraints', 'json', 'yaml'];
const REPLACING = 'The list replaces the earlier one, and machines that exist stay as they are.';

export function addConstraintCommands(program: Command): void {
  defineCommand(program, {
    name: 'constraints',
    action: 'read constraints',
    summary: "show what an application's new machines need",
    examples: ['constraints db'],
  })
    .argument('<application>', 'the application', valid(applicationName))
    .addOption(modelOption())
    .addOption(formatOption(FORMATS))
    .action(show);

  defineCommand(program, {
    name: 'set-constraints',
    action: 'set constraints',
    summary: "say what an application's new machines need",
    details: `${REPLACING} An empty value, as in mem=, lifts what the model asks for.`,
    examples: ['set-constraints db cores=4 mem=16G'],
  })
    .argument('<application>', 'the application', valid(applicationName))
    .argument('[constraints...]', 'each as name=value', moreConstraints)
    .addOption(modelOption())
    .action(set);

  defineCommand(program, {
    name: 'model-constraints',
    action: 'read constraints',
    summary: "show what all of a model's new machines need",
    examples: ['model-constraints'],
  })
    .addOption(modelOption())
    .addOption(formatOption(FORMATS))
    .action((options: ShowOptions) => show(undefined, options));

  defineCommand(program, {
    name: 'set-model-constraints',
    action: 'set constraints',
    summary: "say what all of a model's new machines need",
    details: REPLACING,
    examples: ['set-model-constraints arch=arm64 root-disk=20G'],
  })
    .argument('[constraints...]', 'each as name=value', moreConstraints)
    .addOption(modelOption())
    .action((constraints: Given, options: ModelOptions) => set(undefined, constraints, options));

  defineCommand(program, {
    name: 'retry-provisioning',
    action: 'retry provisioning',
    summary: 'ask the cloud again for machines that it failed to make',
    examples: ['retry-provisioning 3'],
  })
    .argument('<machines...>', 'the machines', each(valid(machineId)))
    .addOption(modelOption())
    .action(retryProvisioning);
}

/** Commander gives an empty list when there are none. */
type Given = string | [];

async function show(application: string | undefined, options: ShowOptions): Promise<void> {
  const { client, model } = await connectToModel(options.model);
  const { constraints } = await client.call('getConstraints', { model, application });
  if (options.format === 'constraints') print(constraints);
  else await printData(options.format, parseConstraints(constraints));
}

async function set(application: string | undefined, given: Given, options: ModelOptions): Promise<void> {
  const connection = await connectToModel(options.model);
  const constraints = String(given);
  await connection.client.call('setConstraints', { model: connection.model, application, constraints });
  await warnOfIgnored(connection, constraints);
}

async function retryProvisioning(machines: string[], options: ModelOptions): Promise<void> {
  const { client, model } = await connectToModel(options.model);
  for (const machine of machines) {
    await client.call('retryProvisioning', { model, machine });
    print(`Asking again for machine ${machine}.`);
  }
}

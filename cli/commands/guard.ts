import type { Command } from 'commander';
import { message } from '../../shared/contract/api/schemas/common.ts';
import { type CommandSet, commandSet } from '../../shared/contract/api/schemas/model.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelOption } from '../connection.ts';
import { oneOf, valid } from '../input/values.ts';
import { type FormatOptions, formatOption, printAs } from '../output/format.ts';
import { print } from '../output/print.ts';
import { table } from '../output/table.ts';

export function addGuardCommands(program: Command): void {
  const set = oneOf('command set', commandSet.options);
  defineCommand(program, {
    name: 'disable-command',
    action: 'disable commands',
    summary: 'protect a model from a set of commands, even with --force',
    details: 'destroy-model guards that command, remove-object every removal too, and all every change.',
    examples: ['disable-command destroy-model "production: ask first"'],
  })
    .argument('<set>', 'destroy-model, remove-object or all', set)
    .argument('[message...]', 'what to tell whoever is refused')
    .addOption(modelOption())
    .action(disableCommand);

  defineCommand(program, {
    name: 'enable-command',
    action: 'enable commands',
    summary: 'allow a set of commands again',
    examples: ['enable-command destroy-model'],
  })
    .argument('<set>', 'destroy-model, remove-object or all', set)
    .addOption(modelOption())
    .action(enableCommand);

  defineCommand(program, {
    name: 'disabled-commands',
    aliases: ['list-disabled-commands'],
    action: 'list disabled commands',
    summary: 'list the sets of commands that are disabled on a model',
    examples: ['disabled-commands'],
  })
    .addOption(modelOption())
    .addOption(formatOption())
    .action(listDisabled);
}

async function disableCommand(set: CommandSet, words: string[], options: ModelOptions): Promise<void> {
  const text = valid(message)(words.join(' '));
  const { client, model } = await connectToModel(options.model);
  await client.call('disableCommands', { model, set, message: text });
  print(`Command set "${set}" is disabled on model "${model}".`);
}

async function enableCommand(set: CommandSet, options: ModelOptions): Promise<void> {
  const { client, model } = await connectToModel(options.model);
  const { disabledCommands } = await client.call('enableCommands', { model, set });
  print(`Command set "${set}" is enabled on model "${model}".`);
  if (disabledCommands.length > 0)
    print(`Still disabled: ${disabledCommands.map((entry) => entry.set).join(', ')}.`);
}

async function listDisabled(options: ModelOptions & FormatOptions): Promise<void> {
  const { client, model } = await connectToModel(options.model);
  const { disabledCommands } = await client.call('showModel', { model });
  const data = disabledCommands.map(({ set, ...rest }) => ({ 'command-set': set, ...rest }));
  const rows = disabledCommands.map((entry) => [entry.set, entry.user, entry.message]);
  await printAs(options.format, data, () =>
    rows.length > 0
      ? table(['Disabled commands', 'By', 'Message'], rows)
      : [`No commands are disabled on model "${model}".`],
  );
}

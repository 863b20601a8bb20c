import type { Command } from 'commander';
import type { ConfigValue } from '../../shared/contract/api/schemas/charm.ts';
import { findOption } from '../../shared/contract/charm/config.ts';
import { applicationName } from '../../shared/contract/names.ts';
import { checkCharmConfig } from '../charm/config.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelOption } from '../connection.ts';
import { CommandError, UsageError } from '../errors.ts';
import {
  type Assignment,
  changeOf,
  checkEach,
  isPair,
  lastOfEach,
  parsePair,
  readConfigFile,
  withFileValues,
} from '../input/assignments.ts';
import { listOf, valid } from '../input/values.ts';
import {
  type DataFormat,
  type Format,
  type FormatOptions,
  formatOption,
  printAs,
  printData,
  toJson,
} from '../output/format.ts';
import { print, printText } from '../output/print.ts';
import { table } from '../output/table.ts';

export function addConfigCommand(program: Command): void {
  const command = defineCommand(program, {
    name: 'config',
    action: 'configure the application',
    summary: "show or change an application's options",
    details: 'A value of @PATH is read from that file. A change applies whole or not at all.',
    examples: [
      'config store',
      'config client message',
      'config client message=hi --reset fail-teardown',
      'config store --file store.yaml',
    ],
  }).argument('<application>', 'the application', valid(applicationName));
  addSettingArguments(command)
    .addOption(formatOption(['yaml', 'json']))
    .action(config);
}

export function addModelConfigCommand(program: Command): void {
  const command = defineCommand(program, {
    name: 'model-config',
    action: 'configure the model',
    summary: "show or change a model's settings",
    examples: ['model-config', 'model-config hook-timeout=10m automatically-retry-hooks=false'],
  });
  addSettingArguments(command).addOption(formatOption()).action(modelConfig);
}

function addSettingArguments(command: Command): Command {
  return command
    .argument('[settings...]', 'one key to show, or key=value to set')
    .addOption(modelOption())
    .option('--file <path>', 'set values from a YAML file, or from standard input with -')
    .option('--reset <keys>', 'return these keys, separated by commas, to their defaults', listOf(String));
}

interface SettingOptions extends ModelOptions {
  file?: string;
  reset?: string[];
}

/** Gives undefined when the command only reads. */
async function readChange(
  words: string[],
  { file, reset = [] }: SettingOptions,
  application?: string,
): Promise<Assignment[] | undefined> {
  if (file === undefined && reset.length === 0 && !words.some(isPair)) {
    if (words.length > 1)
      throw new UsageError('only one key can be shown at a time; to set one, write key=value');
    return undefined;
  }
  const pairs = words.map(parsePair);
  const both = pairs.find(({ key }) => reset.includes(key));
  if (both) throw new UsageError(`${JSON.stringify(both.key)} is both set and reset`);
  const fromFile = file === undefined ? [] : await readConfigFile(file, application);
  return lastOfEach([...fromFile, ...pairs, ...reset.map((key) => ({ key, value: null }))]);
}

function printValue(format: Format, value: ConfigValue | undefined): void {
  printText(format === 'json' ? toJson(value ?? null) : String(value ?? ''));
}

async function config(
  application: string,
  words: string[],
  options: SettingOptions & FormatOptions<DataFormat>,
): Promise<void> {
  const assignments = await readChange(words, options, application);
  const { client, model } = await connectToModel(options.model);
  const report = await client.call('getConfig', { model, application });
  if (assignments) {
    const change = checkCharmConfig(report.settings, await withFileValues(assignments));
    const { changed } = await client.call('setConfig', { model, application, ...change });
    return print(
      changed
        ? `Changed the config of ${application}.`
        : `The config of ${application} already has those values.`,
    );
  }
  const [key] = words;
  if (key === undefined) return printData(options.format, report);
  findOption(report.settings, key);
  printValue(options.format, report.settings[key]?.value);
}

async function modelConfig(words: string[], options: SettingOptions & FormatOptions): Promise<void> {
  const assignments = await readChange(words, options);
  const { client, model } = await connectToModel(options.model);
  const report = await client.call('getModelConfig', { model });
  const checkKey = ({ key }: { key: string }): void => {
    if (Object.hasOwn(report, key)) return;
    throw new CommandError(
      `unknown setting ${JSON.stringify(key)}`,
      `Use one of: ${Object.keys(report).join(', ')}.`,
    );
  };
  if (assignments) {
    checkEach(assignments, checkKey);
    await client.call('setModelConfig', { model, ...changeOf(assignments) });
    return print(`Changed the config of model "${model}".`);
  }
  const [key] = words;
  if (key !== undefined) {
    checkKey({ key });
    return printValue(options.format, report[key]?.value);
  }
  const entries = Object.entries(report);
  const data = Object.fromEntries(
    entries.map(([name, { value, source }]) => [name, { Value: value, Source: source }]),
  );
  const rows = entries.map(([name, { source, value, description }]) => [
    name,
    source,
    String(value),
    description,
  ]);
  await printAs(options.format, data, () => table(['Attribute', 'From', 'Value', 'Description'], rows));
}

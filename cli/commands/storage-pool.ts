import type { Command } from 'commander';
import { poolName } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelOption } from '../connection.ts';
import { UsageError } from '../errors.ts';
import { isPair, parsePair } from '../input/assignments.ts';
import { listOf, valid } from '../input/values.ts';
import { type FormatOptions, formatOption, printAs } from '../output/format.ts';
import { print } from '../output/print.ts';
import { table } from '../output/table.ts';

export function addStoragePoolCommands(program: Command): void {
  defineCommand(program, {
    name: 'storage-pools',
    aliases: ['list-storage-pools'],
    action: 'list storage pools',
    summary: "list a model's storage pools",
    examples: ['storage-pools', 'storage-pools --provider ebs'],
  })
    .addOption(modelOption())
    .addOption(formatOption())
    .option('--name <names>', 'only these pools; may be repeated', listOf(valid(poolName)))
    .option('--provider <names>', 'only the pools of these providers; may be repeated', listOf(String))
    .action(listPools);

  defineCommand(program, {
    name: 'create-storage-pool',
    action: 'create storage pool',
    summary: 'name a storage provider with attributes, for use with --storage',
    examples: [
      'create-storage-pool fast ebs volume-type=io2 iops=30',
      'create-storage-pool ssd storage-class=ssd',
    ],
  })
    .argument('<name>', 'the new pool', valid(poolName))
    .argument('[provider]', "its provider (default: that of the model's cloud)")
    .argument('[attributes...]', 'key=value')
    .addOption(modelOption())
    .action(createPool);

  defineCommand(program, {
    name: 'update-storage-pool',
    action: 'update storage pool',
    summary: "replace all of a pool's attributes, for storage that is made from now on",
    examples: ['update-storage-pool fast volume-type=io2 iops=20'],
  })
    .argument('<name>', 'the pool', valid(poolName))
    .argument('<attributes...>', 'key=value')
    .addOption(modelOption())
    .action(updatePool);

  defineCommand(program, {
    name: 'remove-storage-pool',
    action: 'remove storage pool',
    summary: 'remove a pool, and keep the storage that was made from it',
    examples: ['remove-storage-pool fast'],
  })
    .argument('<name>', 'the pool', valid(poolName))
    .addOption(modelOption())
    .action(removePool);
}

interface ListOptions extends ModelOptions, FormatOptions {
  name?: string[];
  provider?: string[];
}

async function listPools({ name: names, provider: providers, ...options }: ListOptions): Promise<void> {
  const { client, model } = await connectToModel(options.model);
  const { pools } = await client.call('listStoragePools', { model });
  const shown = Object.entries(pools).filter(
    ([name, { provider }]) => (names?.includes(name) ?? true) && (providers?.includes(provider) ?? true),
  );
  const rows = shown.map(([name, { provider, attrs = {} }]) => [
    name,
    provider,
    Object.entries(attrs)
      .map((pair) => pair.join('='))
      .sort()
      .join(' '),
  ]);
  await printAs(options.format, Object.fromEntries(shown), () =>
    rows.length > 0 ? table(['Name', 'Provider', 'Attributes'], rows) : ['No storage pool matches.'],
  );
}

async function createPool(
  pool: string,
  second: string | undefined,
  rest: string[],
  options: ModelOptions,
): Promise<void> {
  const [provider, pairs] =
    second !== undefined && isPair(second) ? [undefined, [second, ...rest]] : [second, rest];
  const attrs = readAttributes(pairs);
  const { client, model } = await connectToModel(options.model);
  await client.call('createStoragePool', { model, pool, provider, attrs });
  print(`created storage pool ${pool}`);
}

async function updatePool(pool: string, pairs: string[], options: ModelOptions): Promise<void> {
  const attrs = readAttributes(pairs);
  const { client, model } = await connectToModel(options.model);
  await client.call('updateStoragePool', { model, pool, attrs });
  print(`updated storage pool ${pool}`);
}

async function removePool(pool: string, options: ModelOptions): Promise<void> {
  const { client, model } = await connectToModel(options.model);
  await client.call('removeStoragePool', { model, pool });
  print(`removed storage pool ${pool}`);
}

function readAttributes(texts: string[]): Record<string, string> {
  const pairs = texts.map(parsePair);
  const repeated = pairs.find(({ key }, index) => pairs.findIndex((other) => other.key === key) < index);
  if (repeated) throw new UsageError(`attribute ${JSON.stringify(repeated.key)} is given twice`);
  return Object.fromEntries(pairs.map(({ key, value }) => [key, value]));
}

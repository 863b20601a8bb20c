import type { Command } from 'commander';
import { readStatus } from '../../shared/contract/api/paging.ts';
import { unitName } from '../../shared/contract/names.ts';
import { compareNames } from '../../shared/contract/text/order.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelConnection, type ModelOptions, modelOption } from '../connection.ts';
import { UsageError } from '../errors.ts';
import { each, valid } from '../input/values.ts';
import { print, warn } from '../output/print.ts';
import { forEachTarget } from '../targets.ts';
import { listUnits } from '../views/units.ts';

export function addResolvedCommand(program: Command): void {
  defineCommand(program, {
    name: 'resolved',
    aliases: ['resolve'],
    action: 'resolve',
    summary: "run a unit's failed hook again now, or skip it",
    details: 'Each later failure needs its own call.',
    examples: ['resolved client/0', 'resolved --all --no-retry'],
  })
    .argument('[units...]', 'the units in error', each(valid(unitName)))
    .addOption(modelOption())
    .option('--all', 'every unit that is in error')
    .option('--no-retry', 'record the hook as done without running it')
    .action(resolved);
}

async function resolved(
  named: string[],
  options: ModelOptions & { all?: true; retry: boolean },
): Promise<void> {
  if (named.length > 0 === Boolean(options.all)) throw new UsageError('give either units or --all');
  const connection = await connectToModel(options.model);
  const units = options.all ? await unitsInError(connection) : named;
  if (units.length === 0) return print('No unit is in error.');
  await forEachTarget('resolve', units, async (unit) => {
    const { hook, agentLost } = await connection.client.call('resolveUnit', {
      model: connection.model,
      unit,
      retry: options.retry,
    });
    print(`${unit}: ${options.retry ? 'retrying' : 'skipped'} hook "${hook}"`);
    if (agentLost) warn(`the agent of ${unit} is lost, so no hook will run until it is back`);
  });
}

async function unitsInError({ client, model }: ModelConnection): Promise<string[]> {
  return listUnits(await readStatus(client, model))
    .filter((unit) => unit['workload-status'].current === 'error')
    .map(({ name }) => name)
    .sort(compareNames);
}

import type { Command } from 'commander';
import type { WispClient } from '../../shared/contract/api/client.ts';
import { readAll } from '../../shared/contract/api/paging.ts';
import { routes } from '../../shared/contract/api/routes/index.ts';
import type { Leftover } from '../../shared/contract/api/schemas/removal.ts';
import { describeEntity } from '../../shared/contract/health/removal-text.ts';
import { formatDuration, MINUTE } from '../../shared/contract/text/duration.ts';
import { defineCommand } from '../command.ts';
import { type ControllerOptions, connect, controllerOption } from '../connection.ts';
import { CommandError } from '../errors.ts';
import { addPromptOptions, confirm, type PromptOptions } from '../input/prompt.ts';
import { valid } from '../input/values.ts';
import { type FormatOptions, formatOption, kebabKeys, printAs } from '../output/format.ts';
import { print } from '../output/print.ts';
import { table } from '../output/table.ts';
import { formatTime, relativeTime } from '../output/words.ts';
import { describeLeftover } from '../views/removal.ts';
import { poll } from '../waiting.ts';

const RETRY_WAIT = 2 * MINUTE;

export function addLeftoverCommands(program: Command): void {
  const leftoverId = valid(routes.retryLeftover.input.shape.id);
  defineCommand(program, {
    name: 'leftovers',
    aliases: ['list-leftovers'],
    action: 'list leftovers',
    summary: 'list the cloud resources that are not confirmed gone',
    details: 'A leftover outlives its model, and the controller keeps trying to delete it.',
    examples: ['leftovers --format json'],
  })
    .addOption(controllerOption())
    .addOption(formatOption())
    .action(listLeftovers);

  defineCommand(program, {
    name: 'retry-leftover',
    action: 'clear the leftover',
    summary: 'try to clear a leftover now, and say how it went',
    examples: ['retry-leftover ID', 'retry-leftover ID --strip-finalizers'],
  })
    .argument('<id>', 'its id in "wisp leftovers"', leftoverId)
    .option(
      '--strip-finalizers',
      "on Kubernetes, drop others' finalizers and force out stuck pods, skipping their cleanup",
    )
    .addOption(controllerOption())
    .action(retryLeftover);

  const forget = defineCommand(program, {
    name: 'forget-leftover',
    action: 'forget leftover',
    summary: 'stop tracking a leftover, and leave the resource as it is',
    examples: ['forget-leftover ID'],
  })
    .argument('<id>', 'its id in "wisp leftovers"', leftoverId)
    .addOption(controllerOption());
  addPromptOptions(forget).action(forgetLeftover);
}

function readLeftovers(client: WispClient): Promise<Leftover[]> {
  return readAll((cursor) => client.call('listLeftovers', { cursor }));
}

async function findLeftover(client: WispClient, id: string): Promise<Leftover | undefined> {
  return (await readLeftovers(client)).find((leftover) => leftover.id === id);
}

async function listLeftovers(options: ControllerOptions & FormatOptions): Promise<void> {
  const { client } = await connect(options.controller);
  const leftovers = await readLeftovers(client);
  const seesAll = leftovers.length > 0 || (await client.call('whoami', {})).superuser;
  const rows = leftovers.map((leftover) => [
    leftover.id,
    leftover.model,
    describeEntity(leftover.owner),
    `${leftover.goal} ${leftover.kind}`,
    formatTime(leftover.since),
    leftover.attempts,
    leftover.nextRetry && relativeTime(leftover.nextRetry, Date.now()),
    leftover.location,
    leftover.lastError ?? leftover.heldBy,
  ]);
  await printAs(options.format, leftovers.map(kebabKeys), () =>
    rows.length > 0
      ? table(['Id', 'Model', 'Owner', 'Goal', 'Since', 'Tries', 'Next try', 'Location', 'Cause'], rows)
      : [seesAll ? 'There are no leftovers.' : 'There are no leftovers of the models that you may read.'],
  );
}

async function retryLeftover(
  id: string,
  options: ControllerOptions & { stripFinalizers?: true },
): Promise<void> {
  const { client } = await connect(options.controller);
  const before = await client.call('retryLeftover', { id, stripFinalizers: options.stripFinalizers });
  const stripping =
    before.strippable && !options.stripFinalizers ? ' To force it out, add --strip-finalizers.' : '';
  const advice = `The controller keeps trying.${stripping} To give up on it, run "wisp forget-leftover ${id}".`;
  for await (const leftover of poll(() => findLeftover(client, id), AbortSignal.timeout(RETRY_WAIT))) {
    if (!leftover)
      return print(
        `Leftover ${id} is cleared: the ${before.kind} is ${before.goal === 'delete' ? 'gone' : 'released'}.`,
      );
    if (leftover.attempts > before.attempts)
      throw new CommandError(`${id} is still there: ${leftover.lastError ?? leftover.heldBy}`, advice);
  }
  throw new CommandError(`the try has not ended after ${formatDuration(RETRY_WAIT)}`, advice);
}

async function forgetLeftover(id: string, options: ControllerOptions & PromptOptions): Promise<void> {
  const { client } = await connect(options.controller);
  if (options.prompt) {
    const leftover = await findLeftover(client, id);
    if (!leftover) throw new CommandError(`leftover ${id} not found`, 'See "wisp leftovers".');
    await confirm([
      `will forget leftover ${describeLeftover(leftover)}`,
      '- the resource may still exist, and nothing will try to clear it again',
    ]);
  }
  await client.call('forgetLeftover', { id });
  print(`Leftover ${id} is forgotten. If the resource still exists, it is yours to delete.`);
}

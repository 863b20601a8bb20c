import type { Command } from 'commander';
import { readStatus } from '../../shared/contract/api/paging.ts';
import type { ModelStatus } from '../../shared/contract/api/schemas/status.ts';
import { unitName } from '../../shared/contract/names.ts';
import { withoutDurations } from '../../shared/contract/text/duration.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelConnection, type ModelOptions, modelOption } from '../connection.ts';
import { UsageError } from '../errors.ts';
import { duration, valid, wholeNumber } from '../input/values.ts';
import { type FormatOptions, formatOption, printAs } from '../output/format.ts';
import { outputClosed, print } from '../output/print.ts';
import { isTerminal, startProgress } from '../output/progress.ts';
import { table } from '../output/table.ts';
import { formatTime } from '../output/words.ts';
import { qualifyBlocker } from '../views/blockers.ts';
import { statusLines } from '../views/status.ts';
import { filterStatus, type Selection } from '../views/status-filter.ts';
import { parseSelectors } from '../views/status-selectors.ts';
import { interruptible, poll } from '../waiting.ts';

const SHORTEST_WATCH = 100;

export function addStatusCommands(program: Command): void {
  defineCommand(program, {
    name: 'status',
    action: 'read status',
    summary:
      "show a model's applications, units and machines, what blocks any removal, and what was left over",
    details:
      'It shows what any selector fits, with what that runs on or holds. A selector is a name or a pattern with * ' +
      '(store, store/0, store/leader, 3, data/0); a status (blocked, idle, lost, dying), where error is any fault; ' +
      'exposed or not exposed; a port or range (80/tcp, 8000-8099/udp, icmp); or an address or subnet.',
    examples: [
      'status --relations',
      'status "store*" --format json',
      'status error blocked',
      'status 10.0.0.0/24',
      'status --watch 2s',
    ],
  })
    .argument('[selectors...]', 'show only what these select')
    .addOption(modelOption())
    .addOption(formatOption())
    .option('--relations', 'also list relations')
    .option('--integrations', 'the same as --relations')
    .option('--storage', 'also list storage')
    .option('--watch <duration>', 'read it again this often, and show each change until Ctrl-C', duration)
    .action(showStatus);

  defineCommand(program, {
    name: 'show-status-log',
    action: 'read the status log',
    summary: "show a unit's recent statuses, oldest first",
    examples: ['show-status-log store/0 -n 50'],
  })
    .argument('<unit>', 'the unit', valid(unitName))
    .addOption(modelOption())
    .addOption(formatOption())
    .option('-n <count>', 'show only this many of the latest', wholeNumber('-n', 1))
    .action(showStatusLog);
}

interface StatusOptions extends ModelOptions, FormatOptions {
  relations?: true;
  integrations?: true;
  storage?: true;
  watch?: number;
}

async function showStatus(words: string[], options: StatusOptions): Promise<void> {
  const selectors = parseSelectors(words);
  const { watch, format } = options;
  if (watch !== undefined && watch < SHORTEST_WATCH)
    throw new UsageError(`--watch must be at least ${SHORTEST_WATCH}ms`);
  const connection = await connectToModel(options.model);
  const read = async (): Promise<Selection> => filterStatus(await readJujuStatus(connection), selectors);
  const lines = (selection: Selection): string[] =>
    statusLines(selection, {
      prefix: connection.prefix,
      controller: connection.controller.name,
      relations: Boolean(options.relations ?? options.integrations),
      storage: Boolean(options.storage),
      filtered: selectors.length > 0,
    });
  if (watch === undefined) {
    const selection = await read();
    return printAs(format, selection.status, () => lines(selection));
  }
  const live = format === 'tabular' && isTerminal() ? await startProgress() : undefined;
  await interruptible(async (signal) => {
    let shown: string | undefined;
    for await (const selection of poll(read, AbortSignal.any([signal, outputClosed]), watch)) {
      const content = contentOf(selection.status);
      if (live) live.show(() => lines(selection));
      else if (content !== shown) {
        if (shown !== undefined && format !== 'json') print(format === 'yaml' ? '---' : '');
        await printAs(format, selection.status, () => lines(selection));
      }
      shown = content;
    }
  });
}

/** All of a status that does not change merely because time passes. */
function contentOf({ controller: _, blockers, health, leftovers, ...rest }: ModelStatus): string {
  return JSON.stringify(rest) + withoutDurations(JSON.stringify([blockers, health, leftovers]));
}

/** Adds the controller's name, which only this client knows. */
async function readJujuStatus({
  client,
  model,
  controller,
  prefix,
}: ModelConnection): Promise<ModelStatus & { model: { controller: string } }> {
  const status = await readStatus(client, model);
  const blockers = status.blockers.map((blocker) => qualifyBlocker(blocker, prefix));
  return { ...status, model: { ...status.model, controller: controller.name }, blockers };
}

async function showStatusLog(
  unit: string,
  options: ModelOptions & FormatOptions & { n?: number },
): Promise<void> {
  const { client, model } = await connectToModel(options.model);
  const entries = (await client.call('statusLog', { model, unit })).entries.slice(-(options.n ?? Infinity));
  const rows = entries.map(({ since, type, status, message }) => [formatTime(since), type, status, message]);
  await printAs(options.format, entries, () => table(['Time', 'Type', 'Status', 'Message'], rows));
}

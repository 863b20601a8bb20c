import type { Command } from 'commander';
import { LOG_LEVELS, type LogLevel } from '../../shared/contract/api/schemas/log.ts';
import { applicationOf } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelOption } from '../connection.ts';
import { UsageError } from '../errors.ts';
import { listOf, namePattern, oneOf, wholeNumber } from '../input/values.ts';
import { type LogEntry, LogReader } from '../log-reader.ts';
import { type FormatOptions, formatOption, toJson } from '../output/format.ts';
import { outputClosed, print } from '../output/print.ts';
import { indent } from '../output/table.ts';
import { formatTime } from '../output/words.ts';
import { interruptible } from '../waiting.ts';

const DEFAULT_LINES = 10;

export function addDebugLogCommand(program: Command): void {
  defineCommand(program, {
    name: 'debug-log',
    action: 'read the log',
    summary: "show the output of a model's hooks and agents",
    details: 'On a terminal it goes on to follow the log, and in a pipe it stops at the end.',
    examples: ['debug-log --replay --no-tail', 'debug-log --include store/0 --level WARNING'],
  })
    .addOption(modelOption())
    .option(
      '-n, --lines <count>',
      `start with this many of the latest lines (default: ${DEFAULT_LINES})`,
      wholeNumber('--lines', 0),
    )
    .option('--replay', 'start with the oldest line')
    .option(
      '--limit <count>',
      'show this many lines and stop: the latest, or with --replay the oldest',
      wholeNumber('--limit', 0),
    )
    .option('--tail', 'follow the log until Ctrl-C')
    .option('--no-tail', 'stop at the end of the log')
    .option(
      '-l, --level <level>',
      `the least severe level to show: ${LOG_LEVELS.join(', ')}`,
      oneOf('log level', LOG_LEVELS),
    )
    .option('-i, --include <names>', 'show only these applications, units or machines', listOf(namePattern))
    .option('-x, --exclude <names>', 'leave out these applications, units or machines', listOf(namePattern))
    .addOption(formatOption(['text', 'json']))
    .action(debugLog);
}

interface LogOptions extends ModelOptions, FormatOptions<'text' | 'json'> {
  lines?: number;
  replay?: true;
  limit?: number;
  tail?: boolean;
  level?: LogLevel;
  include?: RegExp[];
  exclude?: RegExp[];
}

async function debugLog(options: LogOptions): Promise<void> {
  const { lines, replay, format } = options;
  // As in Juju, a limit of 0 is no limit.
  const limit = options.limit || undefined;
  if (lines !== undefined && (replay || limit))
    throw new UsageError('--lines cannot be used with --replay or --limit');
  if (limit && options.tail) throw new UsageError('--limit cannot be used with --tail');
  const follow = !limit && (options.tail ?? process.stdout.isTTY);
  const reader = new LogReader(await connectToModel(options.model), options.level, (entry) =>
    isWanted(entry, options),
  );
  const show = (entries: LogEntry[]): void =>
    print(entries.flatMap(format === 'json' ? jsonLine : textLines));
  if (replay) {
    for await (const entries of reader.oldest(limit ?? Infinity, outputClosed)) show(entries);
  } else {
    show(await reader.latest(limit ?? lines ?? DEFAULT_LINES));
  }
  if (!follow) return;
  await interruptible(async (signal) => {
    for await (const entries of reader.follow(AbortSignal.any([signal, outputClosed]))) show(entries);
  });
}

function tagOf({ unit, machine }: LogEntry): string {
  return unit ? `unit-${unit.replace('/', '-')}` : `machine-${machine}`;
}

function isWanted(entry: LogEntry, { include, exclude = [] }: LogOptions): boolean {
  const names = [tagOf(entry), ...(entry.unit ? [entry.unit, applicationOf(entry.unit)] : [entry.machine])];
  const matches = (pattern: RegExp): boolean => names.some((name) => pattern.test(name));
  return (include?.some(matches) ?? true) && !exclude.some(matches);
}

function jsonLine({ id: _, ...entry }: LogEntry): string[] {
  return [toJson(entry)];
}

/** Later lines of a message are indented, so that they cannot pass for entries. */
function textLines(entry: LogEntry): string[] {
  const [first, ...rest] = entry.message.trimEnd().split(/\r?\n/);
  return [
    `${tagOf(entry)}: ${formatTime(entry.time)} ${entry.level} ${entry.source} ${first}`,
    ...indent(rest, '    '),
  ];
}

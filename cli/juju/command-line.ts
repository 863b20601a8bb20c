import type { Command, Option } from 'commander';
import { UsageError } from '../errors.ts';
import { warn } from '../output/print.ts';
import { FLAG_GAPS, type FlagGap, MISSING_COMMANDS } from './gaps.ts';
import { isLinkedAsJuju } from './link.ts';

/**
 * From their first argument on, these commands' words may be another program's, so no flag there is dropped or
 * rewritten.
 */
const PASS_THROUGH = ['exec', 'ssh'];

/** A script that sets Juju's variables must not act on some other, current model. */
export function adoptJujuVariables(): void {
  const { WISP_MODEL, JUJU_MODEL = '', JUJU_CONTROLLER } = process.env;
  if (!isLinkedAsJuju() || WISP_MODEL) return;
  const controller = JUJU_CONTROLLER && !JUJU_MODEL.includes(':') ? `${JUJU_CONTROLLER}:` : '';
  process.env.WISP_MODEL = controller + JUJU_MODEL;
}

export function findCommand(program: Command, name: string | undefined): Command | undefined {
  return program.commands.find((command) => [command.name(), ...command.aliases()].includes(name ?? ''));
}

/** Answers for the commands and flags that Wisp lacks, and spells Go's `--flag=false` as the parser expects. */
export function fromJuju(program: Command, words: string[]): string[] {
  const [name, ...rest] = readFlags(program, words, true);
  const command = findCommand(program, name);
  if (command) return [command.name(), ...readFlags(command, rest, PASS_THROUGH.includes(command.name()))];
  const asked = (name === 'help' ? rest[0] : name) ?? '';
  const [, reason] = MISSING_COMMANDS.find(([names]) => names.split(' ').includes(asked)) ?? [];
  if (reason && !findCommand(program, asked))
    throw new UsageError(`cannot run "${asked}": this Juju command is not supported by Wisp`, reason);
  // The parser suggests a command for a mistyped one, but not after `help`.
  if (name === 'help' && asked && asked !== 'help' && !findCommand(program, asked)) return [asked];
  return name === undefined ? [] : [name, ...rest];
}

function readFlags(command: Command, words: string[], stopAtArgument: boolean): string[] {
  let kept: { words: string[]; boolean?: Option }[] = [];
  const unread = [...words];
  for (let word = unread.shift(); word !== undefined; word = unread.shift()) {
    if (word === '--' || (stopAtArgument && !word.startsWith('-'))) {
      kept.push({ words: [word, ...unread] });
      break;
    }
    const [, flag = '', value] = /^(--?[a-zA-Z][\w-]*)(?:=(.*))?$/s.exec(word) ?? [];
    const option = findOption(command, flag);
    const gap = option ? undefined : findGap(command.name(), flag);
    if (gap) {
      answer(command, flag, gap);
      if (value === undefined && gap.flags.split(' ').includes(`${flag}=`)) unread.shift();
    } else if (option?.required) {
      kept.push({ words: [flag, ...(value === undefined ? unread.splice(0, 1) : [value])] });
    } else if (option && !option.optional) {
      // The last one wins, so that `--force --force=false` does not force.
      kept = kept.filter(({ boolean }) => boolean !== option);
      kept.push({ words: booleanWords(command, flag, value ?? 'true'), boolean: option });
    } else if (!option && flag.startsWith('--') && value !== undefined) {
      // Only without its value can the parser suggest the flag that was meant.
      kept.push({ words: [flag, value] });
    } else kept.push({ words: [word] });
  }
  return kept.flatMap((each) => each.words);
}

export function findOption({ options }: Command, flag: string): Option | undefined {
  return options.find(({ short, long }) => flag === short || flag === long);
}

function findGap(command: string, flag: string): FlagGap | undefined {
  return FLAG_GAPS.find(
    ({ of, flags }) =>
      (of === '*' || of.split(' ').includes(command)) &&
      flags.split(' ').some((known) => known === flag || known === `${flag}=`),
  );
}

function answer(command: Command, flag: string, { answer, reason }: FlagGap): void {
  if (answer === 'warn') warn(`${flag} has no effect in Wisp. ${reason}`);
  if (answer === 'refuse')
    throw new UsageError(`cannot run "${command.name()}": Juju's ${flag} is not supported by Wisp`, reason);
}

function booleanWords(command: Command, flag: string, value: string): string[] {
  if (/^(?:true|t|1)$/i.test(value)) return [flag];
  if (!/^(?:false|f|0)$/i.test(value))
    throw new UsageError(`${flag} takes true or false, not ${JSON.stringify(value)}`);
  const opposite = flag.replace(/^--/, '--no-');
  return opposite !== flag && findOption(command, opposite) ? [opposite] : [];
}

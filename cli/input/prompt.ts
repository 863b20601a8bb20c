import { createInterface } from 'node:readline';
import { type Command, Option } from 'commander';
import { escapeLine } from '../../shared/contract/text/terminal.ts';
import { CommandError } from '../errors.ts';
import { printError } from '../output/print.ts';

export interface PromptOptions {
  prompt: boolean;
}

export function addPromptOptions(command: Command): Command {
  return command
    .option('--no-prompt', 'do not ask for confirmation')
    .addOption(new Option('-y, --yes', 'the same as --no-prompt').implies({ prompt: false }));
}

/** Reads one line from a terminal or a pipe. Gives undefined at the end of input. */
export async function ask(question: string): Promise<string | undefined> {
  process.stderr.write(escapeLine(question));
  let answer: string | undefined;
  for await (const line of createInterface({ input: process.stdin, terminal: false })) {
    answer = line.trim();
    break;
  }
  if (answer === undefined || !process.stdin.isTTY) printError('');
  // A pipe that its writer keeps open would keep this process alive.
  process.stdin.destroy();
  return answer;
}

export function confirm(summary: string[]): Promise<void> {
  return requireAnswer(summary, 'Continue? [y/N] ', (answer) => /^y(es)?$/i.test(answer));
}

export function confirmByName(summary: string[], kind: string, name: string): Promise<void> {
  return requireAnswer(
    summary,
    `To continue, type the name of the ${kind} (${name}): `,
    (answer) => answer === name,
  );
}

async function requireAnswer(
  summary: string[],
  question: string,
  agrees: (answer: string) => boolean,
): Promise<void> {
  printError(summary);
  const answer = await ask(question);
  if (answer === undefined) {
    throw new CommandError(
      'there is no answer to the prompt',
      'Nothing was changed. Use --no-prompt to go ahead without one.',
    );
  }
  if (!agrees(answer)) throw new CommandError('it was not confirmed', 'Nothing was changed.');
}

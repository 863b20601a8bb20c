import { Command, CommanderError } from 'commander';
import { escapeControls } from '../shared/contract/text/terminal.ts';
import { WISP_VERSION } from '../shared/contract/version.ts';
import { actionOf } from './command.ts';
import { addVersionCommand } from './commands/version.ts';
import { EXIT, errorLines, exitCodeOf, ProgramExit, UsageError } from './errors.ts';
import { refuseNonText } from './input/words.ts';
import { adoptJujuVariables, fromJuju } from './juju/command-line.ts';
import { guardOutput, printError } from './output/print.ts';

const OVERVIEW = `
Exit codes:
  0 done, 1 error, 2 usage, 3 blocked, 4 leftovers (with --fail-on-leftovers)

Environment:
  WISP_HOME   client settings and local controllers (default: ~/.local/share/wisp)
  WISP_MODEL  [controller:]model to use in place of the current one

Example:
  wisp bootstrap local dev && wisp add-model demo && wisp deploy ./my-charm`;

function emptyProgram(): Command {
  return new Command('wisp')
    .description('Deploy, relate and remove Juju charms. Removal always ends, and says what blocks it.')
    .version(WISP_VERSION, '--version', 'print the version')
    .helpOption('-h, --help', 'show this help')
    .enablePositionalOptions()
    .addHelpText('after', OVERVIEW)
    .configureOutput({
      outputError: () => {},
      writeErr: (text) => process.stderr.write(escapeControls(text)),
    })
    .exitOverride();
}

export async function fullProgram(): Promise<Command> {
  const { addCommands, addCompletionCommand } = await import('./commands/index.ts');
  const program = emptyProgram();
  addCommands(program);
  program.commandsGroup('Other:').helpCommand('help [command]', 'show help for a command');
  addCompletionCommand(program);
  addVersionCommand(program);
  return program;
}

/** `version` is what scripts probe with, so it does not wait for the API's schemas to load. */
async function programFor(words: string[]): Promise<Command> {
  if (words[0] !== 'version' && words[0] !== '--version') return fullProgram();
  const program = emptyProgram();
  addVersionCommand(program);
  return program;
}

/** Runs one command line, reports any failure, and gives the exit code. */
export async function run(words: string[]): Promise<number> {
  guardOutput();
  adoptJujuVariables();
  let chosen: Command | undefined;
  try {
    const program = await programFor(words);
    program.hook('preSubcommand', (_, command) => {
      chosen = command;
      refuseNonText(words, command);
    });
    await program.parseAsync(words.length > 0 ? fromJuju(program, words) : ['--help'], { from: 'user' });
    return EXIT.done;
  } catch (error) {
    if (error instanceof ProgramExit) return error.exitCode;
    if (error instanceof CommanderError && error.exitCode === 0) return EXIT.done;
    return report(error instanceof CommanderError ? usageErrorOf(error) : error, chosen);
  }
}

function usageErrorOf({ code, message }: CommanderError): UsageError {
  // Commander answers `help` for an unknown command with the overview, and no message.
  return new UsageError(code === 'commander.help' ? 'unknown command' : message.replace(/^error: /, ''));
}

function report(error: unknown, command: Command | undefined): number {
  printError(errorLines(error, command ? actionOf(command) : 'run wisp'));
  if (error instanceof UsageError && !error.hint) {
    printError(`See "wisp ${command ? `${command.name()} ` : ''}--help".`);
  }
  return exitCodeOf(error);
}

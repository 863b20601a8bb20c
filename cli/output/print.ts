// Every line that the CLI writes is escaped here, so no caller can forget to.

import { hasCode } from '../../shared/contract/errors.ts';
import { escapeControls, escapeLine } from '../../shared/contract/text/terminal.ts';
import { EXIT } from '../errors.ts';

const closing = new AbortController();

/** Aborted once nobody reads standard output, so that a command with no end of its own can stop. */
export const outputClosed: AbortSignal = closing.signal;

/** A reader that leaves early, as `head` does, neither stops a change half way nor alters its exit code. */
export function guardOutput(): void {
  process.stderr.on('error', () => {});
  process.stdout.on('error', (error: Error) => {
    if (!outputClosed.aborted && !hasCode(error, 'EPIPE')) {
      printError(`ERROR cannot write the output: ${error.message}`);
      process.once('exit', () => {
        process.exitCode ||= EXIT.error;
      });
    }
    closing.abort();
  });
}

export function joinLines(lines: string | string[]): string {
  return [lines]
    .flat()
    .map((line) => `${escapeLine(line)}\n`)
    .join('');
}

/** Each string stays one line, whatever it holds. */
export function print(lines: string | string[]): void {
  if (!outputClosed.aborted) process.stdout.write(joinLines(lines));
}

/** Keeps the text's own newlines. */
export function printText(text: string): void {
  if (!outputClosed.aborted) process.stdout.write(escapeControls(text.endsWith('\n') ? text : `${text}\n`));
}

export function printError(lines: string | string[]): void {
  process.stderr.write(joinLines(lines));
}

export function warn(message: string): void {
  printError(`WARNING ${message}`);
}

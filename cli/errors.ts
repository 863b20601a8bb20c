import { messageOf } from '../shared/contract/errors.ts';

export const EXIT = { done: 0, error: 1, usage: 2, blocked: 3, leftovers: 4 } as const;

/** Ends a command. Its message is the cause; "cannot <action>: " is added unless it starts that way. */
export class CommandError extends Error {
  override readonly name = 'CommandError';
  /** What to do next; it may have several lines. */
  readonly hint: string | undefined;
  readonly exitCode: number;

  constructor(cause: string, hint?: string, exitCode: number = EXIT.error) {
    super(cause);
    this.hint = hint;
    this.exitCode = exitCode;
  }
}

export class UsageError extends CommandError {
  constructor(cause: string, hint?: string) {
    super(cause, hint, EXIT.usage);
  }
}

/** Ends a command with the code of a program that it ran, and that has said what went wrong. */
export class ProgramExit extends CommandError {
  constructor(exitCode: number) {
    super(`exit code ${exitCode}`, undefined, exitCode);
  }
}

export function exitCodeOf(error: unknown): number {
  return error instanceof CommandError ? error.exitCode : EXIT.error;
}

export function hintOf(error: unknown): string | undefined {
  return error instanceof Error && 'hint' in error && typeof error.hint === 'string' ? error.hint : undefined;
}

export function errorLines(error: unknown, action: string): string[] {
  const message = messageOf(error).trimEnd();
  const [first, ...rest] = (message.startsWith('cannot ') ? message : `cannot ${action}: ${message}`).split(
    '\n',
  );
  return [`ERROR ${first}`, ...rest.map((line) => `  ${line}`), ...(hintOf(error)?.split('\n') ?? [])];
}

/** Gives the same failure, with `advice` ahead of its own hint. */
export function withAdvice(error: unknown, advice: string): CommandError {
  return new CommandError(messageOf(error), [advice, hintOf(error) ?? []].flat().join('\n'));
}

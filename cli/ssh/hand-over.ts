import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { CommandError, ProgramExit } from '../errors.ts';

/** The program has the terminal, Ctrl-C included, until it ends. */
export function handOver([program = '', ...args]: string[]): void {
  process.on('SIGINT', () => {});
  const { status, signal, error } = spawnSync(program, args, { stdio: 'inherit' });
  if (error) throw unstartable(program, error);
  endLike(status, signal);
}

/** Runs a program that is not trusted with the terminal. It gets pipes, and a session of its own. */
export async function runApart([program = '', ...args]: string[], { input = false } = {}): Promise<void> {
  const child = spawn(program, args, { detached: true });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.on(signal, () => child.pid && process.kill(-child.pid, signal));
  if (input) process.stdin.pipe(child.stdin).on('error', () => {});
  else child.stdin.end();
  for (const name of ['stdout', 'stderr'] as const) {
    // When the reader has gone, as `head` does, the program must find its own pipe broken.
    child[name].pipe(process[name]).on('error', () => child[name].destroy());
  }
  const [status, signal] = await once(child, 'close').catch((error) => {
    throw unstartable(program, error);
  });
  if (input) process.stdin.destroy();
  endLike(status, signal);
}

function unstartable(program: string, { message }: Error): CommandError {
  return new CommandError(`cannot start ${program}: ${message}`, 'Install it, or put it on PATH.');
}

function endLike(status: number | null, signal: NodeJS.Signals | null): void {
  if (status !== 0) throw new ProgramExit(status ?? 128 + (signal ? constants.signals[signal] : 0));
}

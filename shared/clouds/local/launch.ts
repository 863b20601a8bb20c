import { spawn } from 'node:child_process';
import { AGENT_READY, SYSTEM_PATH } from '../../contract/host/machine-directory.ts';
import { cut } from '../../contract/text/cut.ts';

const START_TIMEOUT_MS = 40_000;
const LONGEST_COMPLAINT = 500;

interface Launch {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  input?: string | Buffer;
  /** An open file for standard error, which is otherwise given back as the complaint. */
  log?: number;
}

/**
 * Starts a program in a session of its own, and leaves it running once it prints that it is ready. If its output ends
 * first, this gives what it complained of.
 */
export function launch(
  [program = '', ...args]: string[],
  { cwd = '/', env, input, log }: Launch,
): Promise<{ pid: number | undefined } | { complaint: string }> {
  const child = spawn(program, args, {
    cwd,
    env: { PATH: SYSTEM_PATH.join(':'), ...env },
    detached: true,
    stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', log ?? 'pipe'],
  });
  child.stdin?.on('error', () => {}).end(input);
  let complaint = '';
  let timer: NodeJS.Timeout | undefined;
  child.stderr?.on('data', (text) => {
    complaint = cut(complaint + text, LONGEST_COMPLAINT);
  });
  return new Promise<Awaited<ReturnType<typeof launch>>>((resolve) => {
    timer = setTimeout(() => {
      child.kill('SIGKILL');
      resolve({ complaint: 'it did not answer in time' });
    }, START_TIMEOUT_MS);
    child.on('error', (error) => resolve({ complaint: error.message }));
    child.on('close', () => resolve({ complaint: complaint.trim().split('\n')[0] || 'it gave no reason' }));
    child.stdout?.on('data', (text) => String(text).includes(AGENT_READY) && resolve({ pid: child.pid }));
  }).finally(() => {
    clearTimeout(timer);
    for (const stream of child.stdio) stream?.destroy();
    child.unref();
  });
}

import { spawn } from 'node:child_process';
import { open, readFile } from 'node:fs/promises';
import {
  AGENT_READY,
  agentLogPath,
  agentTag,
  cleanEnvironment,
} from '../../contract/host/machine-directory.ts';
import { TAG_VARIABLE } from '../../contract/host/processes.ts';

const START_TIMEOUT_MS = 40_000;

/** Starts a detached agent, and gives its pid once the agent reports that it is ready. */
export async function startAgent(agentFile: string, directory: string): Promise<number> {
  const log = await open(agentLogPath(directory), 'a', 0o600);
  try {
    const pid = await launch(agentFile, directory, log.fd);
    if (pid !== undefined) return pid;
  } finally {
    await log.close();
  }
  const lines = (await readFile(agentLogPath(directory), 'utf8')).trim().split('\n');
  const cause = lines.findLast((line) => /error|cannot/i.test(line))?.trim() ?? 'it gave no reason';
  throw new Error(`the agent did not start (${cause}); see ${agentLogPath(directory)}`);
}

function launch(agentFile: string, directory: string, log: number): Promise<number | undefined> {
  const child = spawn(process.execPath, [agentFile, directory], {
    cwd: '/',
    env: { ...cleanEnvironment(), [TAG_VARIABLE]: agentTag(directory) },
    detached: true,
    stdio: ['ignore', 'pipe', log],
  });
  const timer = setTimeout(() => child.kill('SIGKILL'), START_TIMEOUT_MS);
  return new Promise<number | undefined>((resolve, reject) => {
    child.on('error', reject).on('exit', () => resolve(undefined));
    child.stdout?.on('data', (text) => String(text).includes(AGENT_READY) && resolve(child.pid));
  }).finally(() => {
    clearTimeout(timer);
    child.stdout?.destroy();
    child.unref();
  });
}

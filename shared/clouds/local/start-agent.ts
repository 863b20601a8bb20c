import { open, readFile } from 'node:fs/promises';
import { agentLogPath, agentTag, cleanEnvironment } from '../../contract/host/machine-directory.ts';
import { TAG_VARIABLE } from '../../contract/host/processes.ts';
import { launch } from './launch.ts';

/** Starts the agent of a machine that is not isolated, and gives its pid once it is ready. */
export async function startAgent(agentFile: string, directory: string): Promise<number | undefined> {
  const log = await open(agentLogPath(directory), 'a', 0o600);
  const env = { ...cleanEnvironment(), [TAG_VARIABLE]: agentTag(directory) };
  const started = await launch([process.execPath, agentFile, directory], { env, log: log.fd }).finally(() =>
    log.close(),
  );
  if ('pid' in started) return started.pid;
  const lines = (await readFile(agentLogPath(directory), 'utf8')).trim().split('\n');
  const cause = lines.findLast((line) => /error|cannot/i.test(line))?.trim() ?? started.complaint;
  throw new Error(`the agent did not start (${cause}); see ${agentLogPath(directory)}`);
}

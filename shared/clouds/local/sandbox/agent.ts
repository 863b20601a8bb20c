// A sandbox's agent. Its files are written from within, where a link that a hook has left leads to nothing of the host's.

import { readFile, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import {
  AGENT_READY,
  type AgentConfig,
  agentConfigText,
  agentLogPath,
  agentTag,
} from '../../../contract/host/machine-directory.ts';
import { TAG_VARIABLE } from '../../../contract/host/processes.ts';
import { findAgent } from '../../../contract/host/running-agent.ts';
import { entering, innerDirectory, type Sandbox } from '../../../contract/host/sandbox.ts';
import { launch } from '../launch.ts';
import { NODE, REBOOT_COMMAND } from './scripts.ts';

const CONFIGURE = `set -e; umask 077; mkdir -p "$1"; cd "$1"
cat >agent.json.new; mv agent.json.new agent.json; echo ${AGENT_READY}`;

/** The agent leaves this shell behind, so that its parent is the sandbox's first process. */
const START = `set -e; cd "$1"; rm -f agent.mjs; [ -f agent.log ] || rm -f agent.log; cat >agent.mjs; cd /
${TAG_VARIABLE}=$3 exec setsid --fork "$2" "$1/agent.mjs" "$1" </dev/null 2>>"$1/agent.log"`;

const LAST_FAULT = `tail "$1/agent.log" | grep -iE 'error|cannot|failed' | tail -n 1 >&2`;

/** Gives the agent its config, starts it unless it runs, and gives its pid on the host. */
export async function ensureSandboxAgent(
  sandbox: Sandbox,
  location: string,
  agentFile: string,
  agent: AgentConfig,
): Promise<number | undefined> {
  const directory = innerDirectory(location);
  const run = async (script: string, input = '' as string | Buffer): Promise<string | undefined> => {
    const words = ['sh', '-c', script, 'sh', directory, NODE, agentTag(directory)];
    const outcome = await launch([...entering(sandbox), ...words], { env: { HOME: '/root' }, input });
    return 'complaint' in outcome ? outcome.complaint : undefined;
  };
  const config = { ...agent, ownsMachine: true, sandboxed: true, rebootCommand: REBOOT_COMMAND };
  const unwritten = await run(CONFIGURE, agentConfigText(config));
  if (unwritten) throw new Error(`the agent's config could not be written (${unwritten})`);
  const running = await findAgent(directory);
  if (running !== undefined) return running;
  await rm(agentLogPath(location), { force: true });
  await symlink(join('root', agentLogPath(directory)), agentLogPath(location));
  if (await run(START, await readFile(agentFile)))
    throw new Error(`the agent did not start (${await run(LAST_FAULT)}); see ${agentLogPath(location)}`);
  return findAgent(directory);
}

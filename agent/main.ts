import { resolve } from 'node:path';
import { pinController } from '../shared/contract/api/pinning.ts';
import { messageOf } from '../shared/contract/errors.ts';
import { tryLock } from '../shared/contract/host/lock.ts';
import { AGENT_READY, agentLogPath, readAgentConfig } from '../shared/contract/host/machine-directory.ts';
import { Agent } from './agent.ts';
import { EXEC_VERB, jujuExec } from './juju/exec-client.ts';
import { boundLogFile, report } from './report.ts';

/** Gives the exit code. */
async function main([argument, verb, ...words]: string[]): Promise<number> {
  if (argument && verb === EXEC_VERB) return jujuExec(argument, words);
  if (!argument || verb !== undefined) throw new Error("give the machine's directory as the only argument");
  const directory = resolve(argument);
  boundLogFile(agentLogPath(directory));
  const config = await readAgentConfig(directory);
  if (!(await tryLock(`agent ${directory}`))) throw new Error(`another agent already serves ${directory}`);
  // Workloads must be able to read their charms, whatever umask the agent was started with.
  if (config.ownsMachine) process.umask(0o022);
  await pinController(config);
  process.stdout.write(`${AGENT_READY}\n`);
  await new Agent(directory, config).run();
  return 0;
}

// Whoever started the agent may be gone, and its disk may be full.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

main(process.argv.slice(2)).then(
  (code) => process.exit(code),
  (error) => {
    report(`cannot run the agent: ${messageOf(error)}`);
    process.exit(1);
  },
);

import { resolve } from 'node:path';
import { pinController } from '../shared/contract/api/pinning.ts';
import { messageOf } from '../shared/contract/errors.ts';
import { tryLock } from '../shared/contract/host/lock.ts';
import { AGENT_READY, agentLogPath, readAgentConfig } from '../shared/contract/host/machine-directory.ts';
import { Agent } from './agent.ts';
import { boundLogFile, report } from './report.ts';

async function main([argument, ...rest]: string[]): Promise<void> {
  if (!argument || rest.length > 0) throw new Error("give the machine's directory as the only argument");
  const directory = resolve(argument);
  boundLogFile(agentLogPath(directory));
  const config = await readAgentConfig(directory);
  if (!(await tryLock(`agent ${directory}`))) throw new Error(`another agent already serves ${directory}`);
  await pinController(config);
  process.stdout.write(`${AGENT_READY}\n`);
  await new Agent(directory, config).run();
}

// Whoever started the agent may be gone, and its disk may be full.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

main(process.argv.slice(2)).then(
  () => process.exit(0),
  (error) => {
    report(`cannot run the agent: ${messageOf(error)}`);
    process.exit(1);
  },
);

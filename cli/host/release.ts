import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { WispClient } from '../../shared/contract/api/client.ts';
import { pinController } from '../../shared/contract/api/pinning.ts';
import type { PollReply } from '../../shared/contract/api/schemas/hook.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import { exists, ifMissing } from '../../shared/contract/host/files.ts';
import { agentConfigPath, readAgentConfig } from '../../shared/contract/host/machine-directory.ts';
import { stopAgent } from '../../shared/contract/host/running-agent.ts';
import {
  clearMachine,
  deleteVolumes,
  freeHost,
  readOwner,
  removeService,
  systemctl,
} from '../../shared/contract/host/uninstall.ts';
import { HOST } from '../../shared/contract/host-paths.ts';
import { SECOND } from '../../shared/contract/text/duration.ts';
import { CommandError } from '../errors.ts';
import { confirm, type PromptOptions } from '../input/prompt.ts';
import { print, warn } from '../output/print.ts';

export interface ReleaseOptions extends PromptOptions {
  keepInstance?: true;
  force?: true;
}

export async function releaseHost(options: ReleaseOptions): Promise<void> {
  if (!(await exists(HOST.root)) && !(await exists(HOST.serviceFile))) return print(NOTHING_TO_DO);
  if (process.getuid?.() !== 0) throw new CommandError('only root may', 'Run it with sudo.');
  const { directory, description = 'an agent whose owner cannot be read' } = await readOwner();
  const directories = directory ? [directory] : await configuredDirectories();
  const isTaken = directories.length > 0 || (await exists(HOST.owner)) || (await exists(HOST.serviceFile));
  if (!isTaken) return print(NOTHING_TO_DO);

  const { client, reply } = (await askController(directories[0])) ?? {};
  if (reply?.state === 'active' && !options.force) {
    throw new CommandError(
      `it is ${description}, which still answers`,
      `Run "wisp remove-machine ${reply.machine}" on that model, so that its teardown hooks run, or add --force.`,
    );
  }
  const tombstone = reply?.state === 'removed' ? reply : undefined;
  const keep = options.keepInstance ?? tombstone?.keepInstance ?? false;
  const volumes = tombstone?.discard ?? [];
  if (options.prompt) {
    await confirm([
      `will uninstall ${description}, without running any hook`,
      keep
        ? '- will leave its workloads running, and their storage mounted'
        : '- will end its workloads, and delete its charms and any rootfs, tmpfs or loop storage',
      ...volumes.map((id) => `- will delete ${HOST.storage}/${id}, as its controller asks`),
    ]);
  }
  if (await exists(HOST.serviceFile)) await systemctl('stop', HOST.service);
  for (const each of directories) {
    await stopAgent(each);
    await clearMachine(each, keep);
  }
  await deleteVolumes(volumes, directories[0]);
  await removeService();
  await freeHost();
  await client
    ?.call('confirmRemoval', { machine: true, volumes })
    .catch((error) => warn(`the controller was not told: ${messageOf(error)}`));
  print('This host is released.');
  if (await exists(HOST.root)) print(`What was kept is under ${HOST.root}`);
}

const NOTHING_TO_DO = 'This host has no Wisp agent.';

/**
 * Finds the machine directories that have an agent's config, for a host that has lost the file that names its
 * owner.
 */
async function configuredDirectories(): Promise<string[]> {
  const found: string[] = [];
  for (const name of (await readdir(HOST.machines).catch(ifMissing)) ?? []) {
    if (await exists(agentConfigPath(join(HOST.machines, name)))) found.push(join(HOST.machines, name));
  }
  return found;
}

/** Gives undefined if the controller is gone, or the agent's files no longer say how to reach it. */
async function askController(
  directory: string | undefined,
): Promise<{ client: WispClient; reply: PollReply } | undefined> {
  if (directory === undefined) return undefined;
  try {
    const config = await readAgentConfig(directory);
    await pinController(config);
    const client = new WispClient({
      url: config.apiUrl,
      token: config.token,
      retries: 0,
      timeoutMs: 5 * SECOND,
    });
    return { client, reply: await client.call('poll', {}) };
  } catch {
    return undefined;
  }
}

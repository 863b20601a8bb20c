import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { parseJson } from '../text/json.ts';
import { ensureFile } from './files.ts';

// What an agent and the cloud that starts it must agree on.

/** The agent prints this once it serves its machine. */
export const AGENT_READY = 'ready';

export const SYSTEM_PATH = [
  '/usr/local/sbin',
  '/usr/local/bin',
  '/usr/sbin',
  '/usr/bin',
  '/sbin',
  '/bin',
  '/snap/bin',
];

const configFile = z.object({
  format: z.literal(1),
  apiUrl: z.url(),
  caCert: z.string().optional(),
  proxy: z.url().optional(),
  token: z.string(),
  controllerUuid: z.string(),
  modelUuid: z.string(),
  machine: z.string(),
  ownsMachine: z.boolean().optional(),
  sandboxed: z.boolean().optional(),
  rebootCommand: z.array(z.string()).min(1).optional(),
});

export function agentConfigPath(directory: string): string {
  return join(directory, 'agent.json');
}

export function agentLogPath(directory: string): string {
  return join(directory, 'agent.log');
}

export function agentTag(directory: string): string {
  return join(directory, 'agent.mark');
}

export async function readAgentConfig(directory: string): Promise<AgentConfig> {
  const path = agentConfigPath(directory);
  const config = configFile.safeParse(parseJson(await readFile(path, 'utf8'))).data;
  if (!config) throw new Error(`${path} is damaged, or was written by a newer Wisp`);
  return config;
}

export function agentConfigText(config: AgentConfig): string {
  return `${JSON.stringify(configFile.parse({ ...config, format: 1 }), null, 2)}\n`;
}

export function writeAgentConfig(directory: string, config: AgentConfig): Promise<void> {
  return ensureFile(agentConfigPath(directory), agentConfigText(config));
}

/** The whole environment that an agent or a hook starts with. Nothing is inherited. */
export function cleanEnvironment(): { PATH: string; HOME: string; LANG: string } {
  const node = dirname(process.execPath);
  const path = SYSTEM_PATH.includes(node) ? SYSTEM_PATH : [node, ...SYSTEM_PATH];
  return { PATH: path.join(':'), HOME: homedir(), LANG: 'C.UTF-8' };
}

/** What a machine's agent needs to reach its controller. */
export interface AgentConfig {
  apiUrl: string;
  /** The only certificate authority to trust at `apiUrl`. Without one, the usual authorities are trusted. */
  caCert?: string | undefined;
  /** Set only if the machine had no direct way to the controller when the agent was installed. */
  proxy?: string | undefined;
  token: string;
  controllerUuid: string;
  modelUuid: string;
  machine: string;
  /** No other agent shares the machine's files, so this one lays them out as Juju does. */
  ownsMachine?: boolean | undefined;
  /** The machine is a sandbox of the local cloud. */
  sandboxed?: boolean | undefined;
  /** Without it the agent reboots nothing, as it must not on a host that it shares. */
  rebootCommand?: string[] | undefined;
}

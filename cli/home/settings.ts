import { chmod, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { hasCode } from '../../shared/contract/errors.ts';
import { ensureFile, makePrivateDirectory } from '../../shared/contract/host/files.ts';
import { parseJson } from '../../shared/contract/text/json.ts';
import { CommandError } from '../errors.ts';
import { wispHome } from './paths.ts';

const FORMAT_VERSION = 1;

// Objects are loose so that fields added by a later release survive a write by this one.
const localHost = z.looseObject({
  /** Names its directories, and is never used twice. */
  id: z.string().regex(/^[a-z0-9][a-z0-9-]*$/),
  /** How other hosts reach it, if they can. */
  tls: z.looseObject({ apiUrl: z.url(), caCert: z.string() }).optional(),
});
export type LocalHost = z.infer<typeof localHost>;

/** `stack` is the ARN of the controller's CloudFormation stack. */
const awsStack = z.looseObject({ stack: z.string(), region: z.string() });
export type AwsStack = z.infer<typeof awsStack>;

const controllerRecord = z.looseObject({
  name: z.string(),
  uuid: z.string(),
  apiUrl: z.url(),
  /** The only authority that is trusted at that address. */
  caCert: z.string().optional(),
  user: z.string(),
  token: z.string(),
  currentModel: z.string().optional(),
  local: localHost.optional(),
  aws: awsStack.optional(),
});
export type ControllerRecord = z.infer<typeof controllerRecord>;

const settingsFile = z.looseObject({
  version: z.literal(FORMAT_VERSION),
  currentController: z.string().optional(),
  controllers: z.array(controllerRecord),
  /** Recorded before anything starts, so that kill-controller can find what a killed bootstrap left. */
  bootstrapping: z.array(z.looseObject({ name: z.string(), local: localHost })),
});
export type Settings = z.infer<typeof settingsFile>;

function settingsPath(): string {
  return join(wispHome(), 'client.json');
}

export async function readSettings(): Promise<Settings> {
  try {
    return parseSettings(await readFile(settingsPath(), 'utf8'));
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return { version: FORMAT_VERSION, controllers: [], bootstrapping: [] };
    throw error;
  }
}

function parseSettings(text: string): Settings {
  const damaged = (fault: string): CommandError =>
    new CommandError(
      `${settingsPath()} is damaged (${fault})`,
      'Mend or restore that file; it holds your tokens.',
    );
  const content = parseJson(text);
  if (content === undefined) throw damaged('it is not JSON');
  if (z.object({ version: z.int().gt(FORMAT_VERSION) }).safeParse(content).success) {
    throw new CommandError(
      `${settingsPath()} was written by a newer Wisp`,
      'Upgrade Wisp, or set another WISP_HOME.',
    );
  }
  const result = settingsFile.safeParse(content);
  if (!result.success) throw damaged(`see ${result.error.issues[0]?.path.join('.') || 'its top level'}`);
  return result.data;
}

/** Rereads, changes and replaces the file under a lock. Nothing is written if `change` throws. */
export async function updateSettings(change: (settings: Settings) => void): Promise<void> {
  const { default: lockfile } = await import('proper-lockfile');
  await makePrivateDirectory(wispHome());
  await chmod(wispHome(), 0o700);
  const unlock = await lockfile.lock(settingsPath(), {
    realpath: false,
    // Outlasts the 10 s after which the lock of a killed command is stale.
    retries: { retries: 200, minTimeout: 10, maxTimeout: 150, randomize: true },
  });
  try {
    const settings = await readSettings();
    change(settings);
    await ensureFile(settingsPath(), `${JSON.stringify(settings, null, 2)}\n`);
  } finally {
    await unlock();
  }
}

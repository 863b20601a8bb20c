// The client's own SSH key, which a model on LXD is given so that `wisp ssh` works with no set-up, as Juju's does.

import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { hasCode } from '../../shared/contract/errors.ts';
import { AUTHORIZED_KEYS } from '../../shared/contract/values/ssh-keys.ts';
import type { ModelConnection } from '../connection.ts';
import { wispHome } from '../home/paths.ts';

const KEY = 'id_ed25519';
/** ssh tries these only while it is given no key. */
const USUAL_KEYS = ['id_ed25519', 'id_ecdsa', 'id_rsa'];

function inDirectory(name = ''): string {
  return join(wispHome(), 'ssh', name);
}

/** Gives the public key, and first makes the pair if there is none. */
export async function clientKey(): Promise<string> {
  if (!existsSync(inDirectory(KEY))) await makeKey();
  return (await readFile(inDirectory(`${KEY}.pub`), 'utf8')).trim();
}

/** The directory is renamed into place, so that two commands at once agree on one pair. */
async function makeKey(): Promise<void> {
  const draft = await mkdtemp(join(wispHome(), 'ssh-'));
  try {
    await promisify(execFile)('ssh-keygen', [
      '-q',
      '-t',
      'ed25519',
      '-N',
      '',
      '-C',
      'wisp-client-key',
      '-f',
      join(draft, KEY),
    ]);
    await rename(draft, inDirectory());
  } catch (error) {
    if (!hasCode(error, 'ENOTEMPTY')) throw error;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

/**
 * The options of ssh for these instances, if their model has the client's key. Addresses pass from one instance to
 * the next, so a host key is recorded by instance, at first sight and apart from the user's own.
 */
export async function clientKeyOptions(
  { client, model }: ModelConnection,
  instances: string[],
): Promise<string[]> {
  if (!existsSync(inDirectory(KEY))) return [];
  const authorized = String((await client.call('getModelConfig', { model }))[AUTHORIZED_KEYS]?.value ?? '');
  if (!authorized.includes(await clientKey())) return [];
  const usual = USUAL_KEYS.map((name) => join(homedir(), '.ssh', name)).filter((file) => existsSync(file));
  // scp gives every host the same options, so between two instances only their addresses tell them apart.
  const names = [...new Set(instances)].map((name) => name.replace(/[^\w-]/g, '')).sort();
  const hosts = names.length === 1 ? 'known_hosts' : `known_hosts_${names.join('_')}`;
  return [
    ...[inDirectory(KEY), ...usual].map((file) => `IdentityFile=${configValue(file)}`),
    `UserKnownHostsFile=${configValue(inDirectory(hosts))}`,
    'StrictHostKeyChecking=accept-new',
    ...(names.length === 1 ? [`HostKeyAlias=${names[0]}`] : []),
  ].flatMap((option) => ['-o', option]);
}

function configValue(path: string): string {
  return `"${path.replace(/["\\]/g, '\\$&').replaceAll('%', '%%')}"`;
}

import { hashToken } from '../../contract/api/token.ts';
import { installScript } from '../../contract/host/install-script.ts';
import { formatBytes } from '../../contract/limits.ts';
import { shellQuote } from '../../contract/text/shell.ts';
import { type MachineSpec, ProvisioningError } from '../cloud.ts';
import { ENROL } from './enrol-program.ts';

const USER_DATA_BYTES = 16 * 1024;

/** The script that cloud-init runs at first boot. The draft is stored, so it has only the token's hash. */
export function draftUserData({ id, agent, config = {} }: MachineSpec, endpoint: string | undefined): string {
  // A controller serves plain HTTP only on loopback, which only a cloud on the controller's own host can reach.
  if (agent.apiUrl.startsWith('http:') && !endpoint?.startsWith('http:')) {
    throw new ProvisioningError(
      'an instance could not reach this controller, which listens only on loopback; start it with --listen ADDRESS',
    );
  }
  const script = installScript({
    id,
    agent: { ...agent, token: hashToken(agent.token) },
    nodeDownloadUrl: String(config['node-download-url'] ?? ''),
    beforeFetch: `"$node" -e ${shellQuote(ENROL)} "$directory" || exit 1`,
  });
  // The keys come first, so that a person can look into an installation that failed.
  const draft = ['#!/bin/sh', keysStep(String(config['authorized-keys'] ?? '')), script].join('\n');
  if (Buffer.byteLength(draft) <= USER_DATA_BYTES) return draft;
  throw new ProvisioningError(
    `EC2 takes ${formatBytes(USER_DATA_BYTES)} of user data, and the model's SSH keys do not fit; remove some`,
  );
}

export function userDataOf(draft: string, token: string): string {
  return Buffer.from(draft.replace(hashToken(token), token)).toString('base64');
}

function keysStep(keys: string): string {
  if (keys.trim() === '') return '';
  const folder = '/home/ubuntu/.ssh';
  return `(umask 077; mkdir -p ${folder} && printf '\\n%s\\n' ${shellQuote(keys.trim())} >>${folder}/authorized_keys)
chown -R ubuntu: ${folder}`;
}

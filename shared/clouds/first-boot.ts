// The user data from which cloud-init sets up a new machine and installs its agent.

import { hashToken } from '../contract/api/token.ts';
import { installScript } from '../contract/host/install-script.ts';
import { shellQuote } from '../contract/text/shell.ts';
import type { MachineSpec } from './cloud.ts';
import { ENROL } from './enrol-program.ts';

/** A cloud may store the draft, so it has only the hash of the machine's token. */
export function draftUserData({ id, agent, config = {} }: MachineSpec): string {
  const script = installScript({
    id,
    agent: { ...agent, token: hashToken(agent.token) },
    nodeDownloadUrl: String(config['node-download-url'] ?? ''),
    beforeFetch: `"$node" -e ${shellQuote(ENROL)} "$directory" || exit 1`,
  });
  // The keys come first, so that a person can look into an installation that failed.
  return ['#!/bin/sh', keysStep(String(config['authorized-keys'] ?? '')), script].join('\n');
}

/** The text that the machine gets. The draft may be one that an earlier release stored. */
export function userDataOf(draft: string, token: string): string {
  return draft.replace(hashToken(token), token);
}

function keysStep(keys: string): string {
  if (keys.trim() === '') return '';
  const folder = '/home/ubuntu/.ssh';
  return `(umask 077; mkdir -p ${folder} && printf '\\n%s\\n' ${shellQuote(keys.trim())} >>${folder}/authorized_keys)
chown -R ubuntu: ${folder}`;
}

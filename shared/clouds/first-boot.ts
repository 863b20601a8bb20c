// The user data from which cloud-init sets up a new machine and installs its agent.

import { hashToken } from '../contract/api/token.ts';
import { installScript } from '../contract/host/install-script.ts';
import { exportStep, newMachineSteps } from '../contract/host/site-script.ts';
import { shellQuote } from '../contract/text/shell.ts';
import { writeYaml } from '../contract/text/write-yaml.ts';
import { tunnelFor } from '../contract/values/proxy.ts';
import { readSite, type Site } from '../contract/values/site.ts';
import { AUTHORIZED_KEYS, sshKeyLines } from '../contract/values/ssh-keys.ts';
import { type MachineSpec, ProvisioningError } from './cloud.ts';
import { CUSTOM_USER_DATA, readCustomUserData } from './custom-user-data.ts';
import { ENROL } from './enrol-program.ts';

/** cloud-init gives each instance this directory anew. */
const SITE_IS_SET = '/var/lib/cloud/instance/wisp-site';

/**
 * A cloud may store the draft, so it has only the hash of the machine's token. All that the agent needs is under
 * `users`, `bootcmd` and `runcmd`, which a user's own keys cannot replace. cloud-init runs those whether or not
 * packages could be updated.
 */
export function draftUserData(spec: MachineSpec): string {
  const { config = {} } = spec;
  const site = readSite(config);
  const { files, snap } = newMachineSteps(site);
  const { before, after, settings } = readCustomUserData(String(config[CUSTOM_USER_DATA] ?? ''));
  const cloudConfig = {
    package_update: site.update ?? true,
    package_upgrade: site.upgrade ?? true,
    ...settings,
    // Otherwise cloud-init writes apt's sources anew, with its own mirror.
    ...(site.aptMirror && { apt: { preserve_sources_list: !settings.apt?.primary, ...settings.apt } }),
    users: ['default', loginUser(sshKeyLines(String(config[AUTHORIZED_KEYS] ?? '')))],
    // This runs at each boot, and before anything is downloaded.
    ...(files && { bootcmd: [`[ -e ${SITE_IS_SET} ] || (\n${files}\ntouch ${SITE_IS_SET}\n)`] }),
    runcmd: [
      ...before,
      // `runcmd` is one script, and the user's part may have left tracing on, which would log tokens and passwords.
      'set +eux',
      ...(snap ? [`(\n${exportStep(site.proxies)}\n${snap}\n)`] : []),
      `(\n${installation(spec, site)}) || exit`,
      ...(after.length > 0 ? [`${exportStep(site.systemProxies)}\nset -e`.trim(), ...after] : []),
    ],
  };
  return `#cloud-config\n${writeYaml(cloudConfig)}`;
}

/** A controller serves plain HTTP only on loopback. */
export function refuseLoopbackController({ agent }: MachineSpec): void {
  if (!agent.apiUrl.startsWith('http:')) return;
  throw new ProvisioningError(
    'an instance could not reach this controller, which listens only on loopback; start it with --listen ADDRESS',
  );
}

/** The text that the machine gets. The draft may be a shell script that an earlier release stored. */
export function userDataOf(draft: string, token: string): string {
  return draft.replace(hashToken(token), token);
}

/** The user of `wisp ssh`, whom only Ubuntu's images have by default. */
function loginUser(keys: string[]): object {
  return {
    name: 'ubuntu',
    groups: 'adm,sudo',
    shell: '/bin/bash',
    lock_passwd: true,
    sudo: 'ALL=(ALL) NOPASSWD:ALL',
    ...(keys.length > 0 && { ssh_authorized_keys: keys }),
  };
}

function installation({ id, agent, config = {} }: MachineSpec, { proxies }: Site): string {
  const script = installScript({
    id,
    agent: { ...agent, token: hashToken(agent.token), proxy: tunnelFor(proxies, agent.apiUrl) },
    nodeDownloadUrl: String(config['node-download-url'] ?? ''),
    beforeFetch: `"$node" -e ${shellQuote(ENROL)} "$directory" || exit 1`,
  });
  return `${exportStep(proxies)}\n${script}`;
}

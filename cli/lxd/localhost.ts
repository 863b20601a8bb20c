// This host's own LXD, or Incus.

import { stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { ListenAddress } from '../../infra/local/control.ts';
import { hasCode, messageOf } from '../../shared/contract/errors.ts';
import { Lxd, path } from '../../shared/contract/lxd/api.ts';
import { type Devices, networkState, profile, reachableAddress } from '../../shared/contract/lxd/schemas.ts';
import { listed } from '../../shared/contract/text/words.ts';
import { CommandError } from '../errors.ts';

const SOCKET = 'unix.socket';
const USUAL_DIRECTORIES = ['/var/snap/lxd/common/lxd', '/var/lib/lxd', '/run/incus', '/var/lib/incus'];

/** Finds an LXD that can make containers, and the address at which those can reach this host, unless one is given. */
export async function findLocalLxd(
  given: ListenAddress | undefined,
): Promise<{ lxdSocket: string; listen: ListenAddress }> {
  const lxdSocket = await findSocket();
  const lxd = new Lxd({ socket: lxdSocket });
  const { server } = await lxd.environment().catch((error: Error) => {
    throw hasCode(error.cause, 'EACCES')
      ? new CommandError(
          `you may not use LXD's socket, ${lxdSocket}`,
          'Join the group that owns it, as with "sudo adduser $USER lxd", and log in again. That is as good as root on this host.',
        )
      : new CommandError(messageOf(error), 'Start LXD, and check it with "lxc list".');
  });
  const { devices } = await lxd.read('/profiles/default', profile);
  const has = (type: string): boolean => Object.values(devices).some((device) => device.type === type);
  if (!has('disk') || !has('nic')) {
    throw new CommandError(
      `LXD is not initialised: its default profile has no ${has('disk') ? 'network' : 'disk'}`,
      `Run "${server === 'incus' ? 'incus admin' : 'lxd'} init --auto".`,
    );
  }
  return { lxdSocket, listen: given ?? { host: await bridgeAddress(lxd, devices) } };
}

/** After a reboot, LXD may start only when its socket is used, and its bridge is missing until then. */
export async function wakeLxd(socket: string): Promise<void> {
  await new Lxd({ socket }).read('/profiles/default', profile);
}

async function findSocket(): Promise<string> {
  const { LXD_SOCKET, LXD_DIR, INCUS_SOCKET, INCUS_DIR } = process.env;
  const named =
    LXD_SOCKET ||
    (LXD_DIR && join(LXD_DIR, SOCKET)) ||
    INCUS_SOCKET ||
    (INCUS_DIR && join(INCUS_DIR, SOCKET));
  const candidates = named ? [resolve(named)] : USUAL_DIRECTORIES.map((directory) => join(directory, SOCKET));
  for (const candidate of candidates) {
    // Where the user may not look, connecting gives the better error.
    if (await stat(candidate).catch((error: unknown) => hasCode(error, 'EACCES'))) return candidate;
  }
  throw new CommandError(
    `LXD is not installed or not running: there is no socket at ${listed(candidates)}`,
    'Install it, as with "sudo snap install lxd", and run "lxd init --auto". Set LXD_DIR if it is elsewhere.',
  );
}

async function bridgeAddress(lxd: Lxd, devices: Devices): Promise<string> {
  for (const { type, network, nictype, parent } of Object.values(devices)) {
    const bridge = type === 'nic' && (network ?? (nictype === 'bridged' && parent));
    const state = bridge ? await lxd.find(path`/networks/${bridge}/state`, networkState) : undefined;
    const address = reachableAddress(state?.addresses ?? []);
    if (address) return address;
  }
  throw new CommandError(
    "this host has no address on a bridge of LXD's default profile",
    'Give --listen an address of this host that containers can reach.',
  );
}

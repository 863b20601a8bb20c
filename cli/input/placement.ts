import { WispError } from '../../shared/contract/errors.ts';

/** Juju's placements that make a container, such as `lxd:0`. */
export function refuseContainer(text: string): void {
  if (!/^(lxd|lxc|kvm)(:|$)/.test(text)) return;
  throw new WispError(
    'invalid-request',
    `${JSON.stringify(text)} asks for a container within a machine, which Wisp does not make`,
    'Use the machine itself, or a new one. On an LXD cloud, each machine is a container.',
  );
}

import { execFile } from 'node:child_process';
import { lookup } from 'node:dns/promises';
import { isIPv4, isIPv6 } from 'node:net';
import { promisify } from 'node:util';
import type { ListenAddress } from '../../infra/local/control.ts';
import { UsageError } from '../errors.ts';
import { refuseContainer } from '../input/placement.ts';
import { asUsage, wholeNumber } from '../input/values.ts';

export interface SshTarget {
  user?: string | undefined;
  host: string;
  port?: number | undefined;
}

// ssh may put a host or user name into a ProxyCommand, so neither can start like an option or hold anything
// that a shell reads.
const HOST_NAME = /^\w[\w.-]{0,252}$/;
const USER_NAME = /^\w[\w.@-]{0,99}$/;
const EVERY_ADDRESS = ['0.0.0.0', '[::]', '[::ffff:0:0]'];

/** `[user@]host[:port]`, with an IPv6 address in brackets if a port follows. */
export function sshTarget(text: string): SshTarget {
  const at = text.lastIndexOf('@');
  const user = at < 0 ? undefined : text.slice(0, at);
  if (user !== undefined && !USER_NAME.test(user)) {
    throw new UsageError(`${JSON.stringify(user)} is not a valid user name`, 'Write [user@]host[:port].');
  }
  return { user, ...hostAndPort(text.slice(at + 1)) };
}

export function hostPlacement(text: string): SshTarget {
  asUsage(() => refuseContainer(text));
  if (text.startsWith('ssh:')) return sshTarget(text.slice('ssh:'.length));
  throw new UsageError(
    `${JSON.stringify(text)} is not a placement`,
    'Name a host as ssh:[user@]host[:port].',
  );
}

export function listenAddress(text: string): ListenAddress {
  const address = hostAndPort(text);
  const { host } = address;
  const url = `https://${formatTarget({ host, port: 1 })}`;
  const inUrl = URL.canParse(url) ? new URL(url).hostname : '';
  const hint = 'Give one address or name of this host.';
  if (EVERY_ADDRESS.includes(inUrl)) throw new UsageError(`other hosts cannot connect to ${host}`, hint);
  // Clients would read `10.1` as 10.0.0.1, and the certificate would hold it as a name.
  if (inUrl === '' || isIPv4(inUrl) !== isIPv4(host))
    throw new UsageError(`${JSON.stringify(host)} is not a valid host name or address`, hint);
  return address;
}

function hostAndPort(text: string): { host: string; port: number | undefined } {
  const [, bracketed, plain, port] = /^(?:\[(.*)\]|([^:]*))(?::([^:]*))?$/s.exec(text) ?? [];
  const host = bracketed ?? plain ?? text;
  if (!(plain === undefined ? isIPv6(host) && !host.includes('%') : HOST_NAME.test(host))) {
    throw new UsageError(`${JSON.stringify(host)} is not a valid host name or address`);
  }
  return { host, port: port === undefined ? undefined : wholeNumber('the port', 1, 65_535)(port) };
}

export function formatTarget({ user, host, port }: SshTarget): string {
  const place = port === undefined ? host : `${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return user === undefined ? place : `${user}@${place}`;
}

/** Whether the target is the host that the CLI runs on, which is reached without SSH. */
export function isThisHost({ user, host, port }: SshTarget): boolean {
  return user === undefined && port === undefined && ['127.0.0.1', 'localhost'].includes(host);
}

/** The arguments of the system's `ssh`, up to the remote command. */
export function sshArguments({ user, host, port }: SshTarget, options: string[] = []): string[] {
  return [...options, ...(user ? ['-l', user] : []), ...(port ? ['-p', String(port)] : []), '--', host];
}

/** Charms need an IP address, and what was typed may be an alias in this user's SSH config. */
export async function addressOf(target: SshTarget): Promise<string> {
  if (isThisHost(target)) return '127.0.0.1';
  const { stdout } = await promisify(execFile)('ssh', sshArguments(target, ['-G']));
  const name = /^hostname (\S+)$/m.exec(stdout)?.[1] ?? target.host;
  // If the name does not resolve here, it is kept: it may resolve only behind a jump host.
  return lookup(name).then(
    ({ address }) => address,
    () => name,
  );
}

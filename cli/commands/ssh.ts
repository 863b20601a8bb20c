import { isIPv6 } from 'node:net';
import { isAbsolute } from 'node:path';
import type { Command } from 'commander';
import { readStatus } from '../../shared/contract/api/paging.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelOption } from '../connection.ts';
import { CommandError, UsageError } from '../errors.ts';
import { sshArguments } from '../host/target.ts';
import { warn } from '../output/print.ts';
import { splitOptions, VALUED } from '../ssh/arguments.ts';
import { clientKeyOptions } from '../ssh/client-key.ts';
import { type Destination, findDestination } from '../ssh/destination.ts';
import { handOver, runApart } from '../ssh/hand-over.ts';
import {
  copyCommand,
  type LocalPath,
  onOwnTerminal,
  shellCommand,
  startingPlace,
} from '../ssh/local-shell.ts';
import { type CopyPath, copyPath } from '../ssh/paths.ts';

type SshOptions = ModelOptions & { hostKeyChecks: boolean; pty?: boolean; r?: true };

export function addSshCommands(program: Command): void {
  withSshOptions(
    defineCommand(program, {
      name: 'ssh',
      action: 'open a shell',
      summary: 'open a shell, or run a command, on a unit or machine',
      details:
        "It runs this host's ssh, and ends with its exit code. On the local cloud it runs bash on the machine, " +
        "in a unit's charm directory. There are no hook tools; exec has them.",
      examples: ['ssh store/leader', 'ssh 0 -- -i ~/.ssh/other uptime'],
    }),
  )
    .argument('<target>', '[user@] and a unit, APPLICATION/leader or a machine')
    .argument('[words...]', 'options for ssh, and then a command')
    .option('--pty', 'ask for a terminal even with a command')
    .option('--no-pty', 'never ask for a terminal')
    .passThroughOptions()
    .action(ssh);

  withSshOptions(
    defineCommand(program, {
      name: 'scp',
      action: 'copy',
      summary: 'copy files to or from a unit or machine',
      details: "It runs this host's scp, or cp on the local cloud. Put options for scp after --.",
      examples: ['scp store/0:/var/log/syslog .', 'scp -- -p notes.txt 0:'],
    }),
  )
    .argument('<paths...>', 'the sources and then the destination, each a path or [user@]TARGET:path')
    .option('-r', 'copy directories')
    .action(scp);
}

function withSshOptions(command: Command): Command {
  return command
    .addOption(modelOption())
    .option('--no-host-key-checks', 'accept any host key, and record none');
}

function optionsFor({ hostKeyChecks, pty }: SshOptions): string[] {
  return [
    ...(hostKeyChecks ? [] : ['-o', 'StrictHostKeyChecking=no', '-o', 'UserKnownHostsFile=/dev/null']),
    ...(pty === undefined ? [] : [pty ? '-tt' : '-T']),
  ];
}

interface Finder {
  find(target: string): Destination;
  /** The options for all that has been found. They go last, since ssh takes the first value of each. */
  keyOptions(): Promise<string[]>;
}

async function finder({ model }: ModelOptions): Promise<Finder> {
  const connection = await connectToModel(model);
  const status = await readStatus(connection.client, connection.model);
  const instances: string[] = [];
  return {
    find(target) {
      const destination = findDestination(connection, status, target);
      if ('login' in destination && destination.instance) instances.push(destination.instance);
      return destination;
    },
    keyOptions: async () => (instances.length > 0 ? clientKeyOptions(connection, instances) : []),
  };
}

async function ssh(target: string, words: string[], given: SshOptions): Promise<void> {
  const { options, rest: command } = splitOptions(words, VALUED.ssh);
  const { find, keyOptions } = await finder(given);
  const destination = find(target);
  if ('login' in destination)
    return handOver([
      'ssh',
      ...sshArguments(destination.login, [...options, ...optionsFor(given), ...(await keyOptions())]),
      ...command,
    ]);
  const place = await startingPlace(destination);
  const shell = shellCommand(place, command);
  warnUnused(given.pty && !place.sandbox ? ['--pty', ...options] : options);
  if (!place.sandbox) return handOver(shell);
  const wantsTerminal = given.pty ?? (command.length === 0 && process.stdin.isTTY);
  return wantsTerminal ? handOver(onOwnTerminal(shell)) : runApart(shell, { input: true });
}

async function scp(words: string[], given: SshOptions): Promise<void> {
  const { options, rest } = splitOptions(given.r ? ['-r', ...words] : words, VALUED.scp);
  const named = rest.map(copyPath);
  if (named.length < 2 || named.every(({ target }) => target === undefined))
    throw new UsageError('give a source and a destination, one of them as UNIT:path or MACHINE:path');
  const { find, keyOptions } = await finder(given);
  const ports = new Set<number | undefined>();
  const locate = async ({ target, path }: CopyPath): Promise<LocalPath> => {
    if (target === undefined) return { path };
    const destination = find(target);
    if ('directory' in destination) {
      const place = await startingPlace(destination);
      return { ...place, path: isAbsolute(path) ? path : `${place.path}/${path}` };
    }
    const { user, host, port } = destination.login;
    ports.add(port);
    return { path: `${user ? `${user}@` : ''}${isIPv6(host) ? `[${host}]` : host}:${path}` };
  };
  const ends = await Promise.all(named.map(locate));
  const hasSandbox = ends.some(({ sandbox }) => sandbox);
  if (ports.size === 0) {
    const forCp = (option: string): boolean => /^-[rpv]+$/.test(option);
    warnUnused(options.filter((option) => !forCp(option)));
    const copy = copyCommand(ends, options.filter(forCp));
    return hasSandbox ? runApart(copy) : handOver(copy);
  }
  const [port, ...others] = ports;
  if (others.length > 0 || hasSandbox) {
    const cause = hasSandbox ? 'a sandbox has no SSH' : 'those machines have different SSH ports';
    throw new CommandError(cause, 'Copy in two steps.');
  }
  const all = [
    ...options,
    ...optionsFor(given),
    ...(await keyOptions()),
    ...(port ? ['-P', String(port)] : []),
  ];
  handOver(['scp', ...all, '--', ...ends.map(({ path }) => path)]);
}

function warnUnused(options: string[]): void {
  if (options.length > 0) warn(`the local cloud needs no SSH, so this has no effect: ${options.join(' ')}`);
}

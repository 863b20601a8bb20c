import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { constants } from 'node:os';
import { isAbsolute } from 'node:path';
import type { Command } from 'commander';
import { readStatus } from '../../shared/contract/api/paging.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelOption } from '../connection.ts';
import { CommandError, ProgramExit, UsageError } from '../errors.ts';
import { sshArguments } from '../host/target.ts';
import { warn } from '../output/print.ts';
import { splitOptions, VALUED } from '../ssh/arguments.ts';
import { clientKeyOptions } from '../ssh/client-key.ts';
import { type Destination, findDestination } from '../ssh/destination.ts';
import { copyPath } from '../ssh/paths.ts';

type SshOptions = ModelOptions & { hostKeyChecks: boolean; pty?: boolean; r?: true };

export function addSshCommands(program: Command): void {
  withSshOptions(
    defineCommand(program, {
      name: 'ssh',
      action: 'open a shell',
      summary: 'open a shell, or run a command, on a unit or machine',
      details:
        "It runs this host's ssh, and ends with its exit code. On the local cloud it runs bash in the charm's " +
        "or the machine's directory. There are no hook tools; exec has them.",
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
    return handOver('ssh', [
      ...sshArguments(destination.login, [...options, ...optionsFor(given), ...(await keyOptions())]),
      ...command,
    ]);
  warnUnused(given.pty ? ['--pty', ...options] : options);
  if (!existsSync(destination.directory))
    throw new CommandError(
      `${target} has no directory yet`,
      'Wait for its agent to start, as "wisp status" shows.',
    );
  // Joined as ssh joins them.
  handOver('bash', command.length > 0 ? ['-c', '--', command.join(' ')] : [], destination.directory);
}

async function scp(words: string[], given: SshOptions): Promise<void> {
  const { options, rest } = splitOptions(given.r ? ['-r', ...words] : words, VALUED.scp);
  const named = rest.map(copyPath);
  if (named.length < 2 || named.every(({ target }) => target === undefined))
    throw new UsageError('give a source and a destination, one of them as UNIT:path or MACHINE:path');
  const { find, keyOptions } = await finder(given);
  const ports = new Set<number | undefined>();
  const paths = named.map(({ target, path }) => {
    if (target === undefined) return path;
    const destination = find(target);
    if ('directory' in destination) return isAbsolute(path) ? path : `${destination.directory}/${path}`;
    const { user, host, port } = destination.login;
    ports.add(port);
    return `${user ? `${user}@` : ''}${isIPv6(host) ? `[${host}]` : host}:${path}`;
  });
  if (ports.size === 0) {
    const forCp = (option: string): boolean => /^-[rpv]+$/.test(option);
    warnUnused(options.filter((option) => !forCp(option)));
    return handOver('cp', [...options.filter(forCp), '--', ...paths]);
  }
  const [port, ...others] = ports;
  if (others.length > 0)
    throw new CommandError('those machines have different SSH ports', 'Copy in two steps.');
  const all = [...options, ...optionsFor(given), ...(await keyOptions())];
  handOver('scp', [...all, ...(port ? ['-P', String(port)] : []), '--', ...paths]);
}

function warnUnused(options: string[]): void {
  if (options.length > 0) warn(`the local cloud needs no SSH, so this has no effect: ${options.join(' ')}`);
}

/** The program has the terminal, Ctrl-C included, until it ends. */
function handOver(program: string, args: string[], cwd?: string): void {
  process.on('SIGINT', () => {});
  const { status, signal, error } = spawnSync(program, args, { stdio: 'inherit', cwd });
  if (error)
    throw new CommandError(`cannot start ${program}: ${error.message}`, 'Install it, or put it on PATH.');
  if (status !== 0) throw new ProgramExit(status ?? 128 + (signal ? constants.signals[signal] : 0));
}

// What stands in for ssh and scp on the local cloud.

import { basename, join } from 'node:path';
import { exists } from '../../shared/contract/host/files.ts';
import { unitTag } from '../../shared/contract/host/juju-files.ts';
import { SYSTEM_PATH } from '../../shared/contract/host/machine-directory.ts';
import { entering, findSandbox, isSandbox, type Sandbox } from '../../shared/contract/host/sandbox.ts';
import { JUJU } from '../../shared/contract/host-paths.ts';
import { shellLine } from '../../shared/contract/text/shell.ts';
import { CommandError } from '../errors.ts';
import type { LocalDestination } from './destination.ts';

/** A path as a machine sees it. Without a sandbox, it is the host's. */
export interface LocalPath {
  path: string;
  sandbox?: Sandbox | undefined;
}

/** Where a shell starts and a relative path is from: in the unit's charm, or else in the machine's home. */
export async function startingPlace({ directory, unit }: LocalDestination): Promise<LocalPath> {
  const wait = 'Wait for its agent to start, as "wisp status" shows.';
  if (!(await isSandbox(directory))) {
    const path = unit ? join(directory, 'units', unit.replace('/', '-'), 'charm') : directory;
    if (await exists(path)) return { path };
    throw new CommandError(`${unit ?? 'the machine'} has no directory yet`, wait);
  }
  const sandbox = await findSandbox(directory);
  if (!sandbox) throw new CommandError("the machine's sandbox is not running", wait);
  return { sandbox, path: unit ? join(JUJU.agents, unitTag(unit), 'charm') : '/root' };
}

/** The words that run bash in a directory: for a command, or else for the user. */
export function shellCommand({ path, sandbox }: LocalPath, command: string[]): string[] {
  // Joined as ssh joins them.
  const bash = ['bash', ...(command.length > 0 ? ['-c', '--', command.join(' ')] : [])];
  return within(sandbox, ['sh', '-c', 'cd "$0" && exec "$@"', path, ...bash]);
}

/** Gives the command a terminal of its own. A sandbox's program could type into the user's. */
export function onOwnTerminal(words: string[]): string[] {
  return ['script', '--quiet', '--return', '--command', `exec ${shellLine(words)}`, '/dev/null'];
}

/**
 * The words that copy the others to the last of `ends`, with `options` for cp. Each side reads or writes its own files, and a tar stream crosses between
 * them, since the host would follow a sandbox's links to files of its own.
 */
export function copyCommand(ends: LocalPath[], options: string[]): string[] {
  const [sources, target] = [ends.slice(0, -1), ends.at(-1)];
  if (!target || !ends.some(({ sandbox }) => sandbox))
    return ['cp', ...options, '--', ...ends.map(({ path }) => path)];
  const at = ({ sandbox, path }: LocalPath, script: string, ...words: string[]): string => {
    const staged = `stage=$(mktemp -d); trap 'rm -rf "$stage"' EXIT; ${script}`;
    return shellLine(within(sandbox, ['bash', '-ec', staged, path, ...words]));
  };
  const cp = ['cp', ...options].join(' ');
  // An archive is sent even if cp fails, so that its complaint is the only one.
  const send = `${cp} -LT -- "$0" "$stage/item" || failed=1; tar -cC "$stage" .; exit $failed`;
  // A sandbox can send anything. Only the one item is taken, under the name that was asked for, and none of its links or devices.
  const receive = `mkdir "$stage/sent" "$stage/named"; tar -xpC "$stage/sent" --no-same-owner
    find "$stage/sent" ! -type f ! -type d -delete; chmod -R ug-s "$stage/sent"
    [ -e "$stage/sent/item" ] || exit 0
    mv "$stage/sent/item" "$stage/named/\${1%/.}"; ${cp} -- "$stage/named/$1" "$0"`;
  const steps = sources.map((source) => `${at(source, send)} | ${at(target, receive, nameOf(source))}`);
  // As with cp, several sources need a directory to go to.
  const check = sources.length > 1 ? [at(target, 'cd "$0"')] : [];
  return ['bash', '-o', 'pipefail', '-c', [...check, ...steps].join(' && ')];
}

/** To cp, a path that ends in `.` or `..` means the directory's content. */
function nameOf({ path }: LocalPath): string {
  return /^\.{0,2}$/.test(basename(path)) ? 'content/.' : basename(path);
}

/** Nothing of the user's environment goes in. */
function within(sandbox: Sandbox | undefined, words: string[]): string[] {
  if (!sandbox) return words;
  const variables = [
    `PATH=${SYSTEM_PATH.join(':')}`,
    'HOME=/root',
    'LANG=C.UTF-8',
    `TERM=${process.env.TERM ?? 'dumb'}`,
  ];
  return ['env', '-i', ...variables, ...entering(sandbox), ...words];
}

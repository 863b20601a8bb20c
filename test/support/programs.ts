import { existsSync, mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Gives its path. Debian keeps sshd in /usr/sbin, which is not on every PATH. */
export function requireProgram(name: string): string {
  const directories = [...process.env.PATH.split(delimiter), '/usr/sbin'];
  const path = directories.map((directory) => join(directory, name)).find(existsSync);
  if (path) return path;
  throw new Error(
    `cannot find ${name}: it is not on PATH. Run ".ci/install-tools DIR", and put DIR/bin there.`,
  );
}

/** Words that run a command with a /usr/bin of its own, in which an agent links juju-exec. What it writes there lands in `upper`. */
export function withOwnUsrBin(upper: string, work: string): string[] {
  for (const folder of [upper, work]) mkdirSync(folder, { recursive: true });
  const mount = `mount -t overlay -o lowerdir=/usr/bin,upperdir=${upper},workdir=${work} bin /usr/bin`;
  return ['unshare', '--mount', 'sh', '-c', `${mount} && exec "$@"`, 'sh'];
}

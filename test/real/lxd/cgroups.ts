// Cgroups of the enclosure's own, so that LXD changes none of the host's.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Makes a child of this process's cgroup in each hierarchy, and gives their directories. */
export function makeCgroups(name: string): string[] {
  const memberships = rows('/proc/self/cgroup', ':');
  return rows('/proc/mounts', ' ')
    .filter(([, point, type]) => point.startsWith('/sys/fs/cgroup') && type.startsWith('cgroup'))
    .map(([, point, type, options]) => {
      const [, , path] = memberships.find(([, controllers]) =>
        type === 'cgroup2' ? controllers === '' : options.split(',').includes(controllers.split(',')[0]),
      );
      const [parent, child] = [join(point, path), join(point, path, name)];
      mkdirSync(child);
      // A new cpuset of version 1 has no processors and no memory.
      for (const file of type === 'cgroup' ? ['cpuset.cpus', 'cpuset.mems'] : []) {
        if (existsSync(join(child, file))) writeFileSync(join(child, file), readFileSync(join(parent, file)));
      }
      return child;
    });
}

/** Throws while a process is still in it. */
export function removeCgroup(directory: string): void {
  if (!existsSync(directory)) return;
  for (const entry of readdirSync(directory, { withFileTypes: true })) {
    if (entry.isDirectory()) removeCgroup(join(directory, entry.name));
  }
  rmdirSync(directory);
}

/** A process in a frozen cgroup of version 1 outlives SIGKILL. */
export function thaw(directory: string): void {
  if (existsSync(join(directory, 'freezer.state'))) {
    writeFileSync(join(directory, 'freezer.state'), 'THAWED');
    for (const entry of readdirSync(directory, { withFileTypes: true })) {
      if (entry.isDirectory()) thaw(join(directory, entry.name));
    }
  }
}

function rows(file: string, separator: string): string[][] {
  return readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split(separator));
}

// The shell that starts a sandbox with util-linux's tools. It runs in the machine's directory, in two stages.
// The keeper mounts what comes from the host. The sandbox then gets a user namespace of its own, in which the kernel
// keeps those mounts read-only. No program of the machine's own runs while the host's files are in reach.

import { existsSync } from 'node:fs';
import { AGENT_READY, SYSTEM_PATH } from '../../../contract/host/machine-directory.ts';
import { TAG_VARIABLE } from '../../../contract/host/processes.ts';
import { asSandboxUser, isHostRoot, SANDBOX_ID, sandboxTag } from '../../../contract/host/sandbox.ts';
import { shellLine, shellQuote } from '../../../contract/text/shell.ts';
import type { Shown } from './host-files.ts';
import { HARDWARE, workDirectoryOf } from './tree.ts';

/** Where a sandbox finds its machine's `handover` directory. */
export const HANDOVER = '/run/wisp/volumes';

/** Leads to the Node that the sandbox was started with. It sees no other, though the controller may move to one. */
export const NODE = '/run/wisp/node';

/** Ends the sandbox from within. The controller then starts it again, as it does any local machine that has stopped. */
export const REBOOT_COMMAND = ['sh', '-c', 'kill -USR1 1'];

/** The first process only reaps orphans. It gives up if a hook has deleted `sleep`. */
export const INIT = `trap exit USR1; echo ${AGENT_READY}; exec </dev/null >/dev/null 2>&1
while :; do sleep 86400 & wait $!; [ $? != 127 ] || exit; done`;

/** A remount keeps the flags that the host has locked, such as nosuid. */
const PRELUDE = `set -e
bind() { mount --no-canonicalize --rbind "$@"; }
read_only() { mount -o remount,bind,ro "$1"; }`;

export interface Boot {
  location: string;
  hostname: string;
  shown: Shown[];
  /** By id, the directory of each attached volume. */
  volumes: Map<string, string>;
  /** The script of the first process. */
  init: string;
}

export function bootCommand(boot: Boot): string[] {
  const namespaces = isHostRoot() ? ['--mount'] : ['--map-root-user', '--mount'];
  return ['unshare', ...namespaces, '--propagation=slave', 'sh', '-c', keeperScript(boot)];
}

function keeperScript({ location, hostname, shown, volumes, init }: Boot): string {
  const owner = isHostRoot() ? SANDBOX_ID : 0;
  const launch = [
    // With this right, which the new namespace ends, root gets a sandbox even where ordinary users do not.
    ...asSandboxUser('--inh-caps=+sys_admin', '--ambient-caps=+sys_admin'),
    ...[
      'unshare',
      '--map-root-user',
      '--mount',
      '--propagation=slave',
      '--uts',
      '--ipc',
      '--pid',
      '--kill-child',
    ],
    ...['sh', '-c', sandboxScript(hostname, init)],
  ];
  const hardware = HARDWARE.filter(existsSync).map((path): Shown => ({ path, as: 'file' }));
  // An ordinary user may own the cgroup that the controller is in, which a cgroup namespace would let hooks mount.
  // The limit belongs to the keeper's user namespace, which root does not make.
  const noCgroups = isHostRoot() ? '' : 'echo 0 >/proc/sys/user/max_cgroup_namespaces';
  return `${PRELUDE}
${noCgroups}
${[...shown, ...hardware].flatMap(mountOf).join('\n')}
mount -t tmpfs -o mode=755,uid=${owner},gid=${owner} run root/run
(umask 022; mkdir -p root${HANDOVER}; mkdir -m 1777 root/run/lock)
ln -s ${shellQuote(process.execPath)} root${NODE}
bind handover handover
mount --make-shared handover
bind handover root${HANDOVER}
read_only root${HANDOVER}
${[...volumes].map(([id, directory]) => `bind ${shellQuote(directory)} ${shellQuote(`handover/${id}`)}`).join('\n')}
${TAG_VARIABLE}=${shellQuote(sandboxTag(location, 'launcher'))} ${shellLine(launch)}
# Without a last command, the shell would give its process to the launcher, and this namespace would end.
exit`;
}

function mountOf({ path, as }: Shown): string[] {
  const target = shellQuote(`root${path}`);
  if (as === 'link') return [];
  if (as === 'file') return [`bind ${shellQuote(path)} ${target}`, `read_only ${target}`];
  const escaped = path.replace(/[\\,:]/g, '\\$&');
  const options = `userxattr,lowerdir=${escaped},upperdir=root${escaped},workdir=${workDirectoryOf(path)}`;
  return [`mount -t overlay -o ${shellQuote(options)} system ${target}`];
}

/**
 * After pivot_root, `umount` must still be the host's. So the first pivot is into a stage whose paths lead into /root,
 * where the host's files cover the machine's. Unmounting them uncovers the machine, and the second pivot enters it.
 */
function sandboxScript(hostname: string, init: string): string {
  return `${PRELUDE}
new() { mount --no-canonicalize -t "$1" -o "$2" "$1" "$3"; }
hostname ${shellQuote(hostname)}
new proc nosuid,nodev,noexec root/proc
new tmpfs mode=755 root/dev
for name in null zero full random urandom tty; do : >root/dev/$name; bind /dev/$name root/dev/$name; done
mkdir -m 1777 root/dev/shm root/dev/pts
new devpts newinstance,ptmxmode=666 root/dev/pts
ln -s pts/ptmx /proc/self/fd root/dev
ln -s fd/0 root/dev/stdin; ln -s fd/1 root/dev/stdout; ln -s fd/2 root/dev/stderr
new tmpfs mode=755 stage
mkdir stage/root
ln -s root/bin root/sbin root/lib root/lib64 root/usr root/etc root/proc stage
bind root stage/root
pivot_root stage stage/root
cd /
umount --lazy /root
cd /root
pivot_root . .
umount --lazy .
cd /
exec env -i PATH=${SYSTEM_PATH.join(':')} sh -c ${shellQuote(init)} init`;
}

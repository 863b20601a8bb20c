// What EC2 and cloud-init do for an instance: run its user data's `runcmd` as root on a private root, and show it disks.

import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';

const NEEDS =
  'This test runs as root, with loop devices and these packages: apt-get install bubblewrap e2fsprogs util-linux mount.';

/** A real block device over a file. Like a new encrypted EBS volume, it reads as noise. */
export function newDisk(file: string) {
  writeFileSync(file, randomBytes(16 * 1024 * 1024));
  try {
    const device = execFileSync('losetup', ['--find', '--show', file], { encoding: 'utf8' }).trim();
    return { device, dispose: () => execFileSync('losetup', ['--detach', device]) };
  } catch (cause) {
    throw new Error(NEEDS, { cause });
  }
}

export async function bootInstance(
  root: string,
  userData: string,
  { device, shared }: { device: string; shared: string },
) {
  for (const folder of ['etc', 'var/lib', 'tmp', 'root', 'home/ubuntu/.ssh', 'disks'])
    mkdirSync(join(root, folder), { recursive: true });
  for (const name of ['bin', 'sbin', 'lib', 'lib64']) symlinkSync(`usr/${name}`, join(root, name));
  writeFileSync(
    join(root, 'etc/passwd'),
    'root:x:0:0::/root:/bin/sh\nubuntu:x:1000:1000::/home/ubuntu:/bin/sh\n',
  );
  writeFileSync(join(root, 'etc/fstab'), 'LABEL=cloudimg-rootfs / ext4 defaults 0 1\n');
  const { users, runcmd } = parse(userData);
  const keys = users.find(({ name }) => name === 'ubuntu').ssh_authorized_keys ?? [];
  writeFileSync(join(root, 'home/ubuntu/.ssh/authorized_keys'), keys.join('\n'));
  writeFileSync(join(root, 'user-data'), ['#!/bin/sh', ...runcmd].join('\n'), { mode: 0o700 });
  const node = dirname(process.execPath);
  const options = [
    ['--unshare-pid', '--die-with-parent', '--clearenv', '--cap-add', 'ALL'],
    ['--setenv', 'PATH', `${node}:/usr/sbin:/usr/bin`],
    ['--bind', root, '/', '--ro-bind', '/usr', '/usr', '--ro-bind', dirname(node), dirname(node)],
    ['--proc', '/proc', '--dev', '/dev', '--dev-bind', device, device],
    ['--bind', join(root, 'disks'), '/dev/disk/by-id', '--bind', shared, shared],
  ];
  const child = spawn('bwrap', [
    ...options.flat(),
    'sh',
    '-c',
    '/user-data 2>&1; echo "exit $?"; exec sleep infinity',
  ]);
  const stop = async () => {
    if (child.kill('SIGKILL')) await once(child, 'exit');
  };
  const output = await new Promise<string>((resolve, reject) => {
    let text = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        text += chunk;
        if (/^exit \d+\n/m.test(text)) resolve(text);
      });
    }
    child
      .on('error', (cause) => reject(new Error(NEEDS, { cause })))
      .on('exit', () => reject(new Error(`${text}\n${NEEDS}`)));
  });
  return {
    output,
    stop,
    read: (path: string) => readFileSync(join(root, path), 'utf8'),
    /** Names the disk as udev does on a Nitro instance. */
    plug: (volumeId: string) =>
      symlinkSync(
        device,
        join(root, 'disks', `nvme-Amazon_Elastic_Block_Store_${volumeId.replace('-', '')}`),
      ),
  };
}

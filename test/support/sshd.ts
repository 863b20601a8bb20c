// A host to enrol: a real sshd under bubblewrap, with its own /etc, /var/lib, /run, home and processes.
// The rest of this machine is read-only to it.

import { execFile, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { lstat, mkdir, mkdtemp, readdir, readFile, readlink, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { eventually, ROOT, WISP } from './cli.ts';
import { freePorts } from './ports.ts';
import { requireProgram, withOwnUsrBin } from './programs.ts';

const run = promisify(execFile);

export interface HostOptions {
  /** Directories that the host shares with the test. */
  shared?: string[];
  /** The address that this client's SSH comes from. */
  clientAddress?: string;
  /** Words that run the host, and its clients' `ssh`, in another network namespace. */
  launcher?: string[];
  /** Words that run sshd within the host, such as with fewer rights. */
  wrapper?: string[];
}

export type TestHost = Awaited<ReturnType<typeof startHost>>;

export async function startHost({
  shared = [],
  clientAddress = '127.0.0.1',
  launcher = [],
  wrapper = [],
}: HostOptions = {}) {
  if (process.getuid() !== 0) throw new Error('sshd needs root. Run these tests as root, in a container.');
  const directory = await mkdtemp(join(tmpdir(), 'wisp-host-'));
  const at = (...path) => join(directory, ...path);
  /** Where a path of the host is, for the test. */
  const path = (onHost) => at('root', onHost);
  const write = async (onHost, content) => {
    await mkdir(dirname(path(onHost)), { recursive: true });
    await writeFile(path(onHost), content, { mode: content.startsWith('#!') ? 0o755 : 0o644 });
  };
  const own = ['/etc', '/var/lib', '/run', '/root', '/usr/local/sbin'];
  for (const folder of [...own, '/run/sshd', '/run/mount', '/etc/systemd/system'])
    await mkdir(path(folder), { recursive: true });
  await mkdir(at('client'));
  for (const key of [path('/etc/host_key'), at('client/key')]) {
    await run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  }
  const [port] = await freePorts(1);
  const accounts = [
    'root:x:0:0::/root:/bin/sh',
    'sshd:x:99:99::/run/sshd:/bin/false',
    'guest:x:1500:1500::/:/bin/sh',
  ];
  await write('/etc/passwd', `${accounts.join('\n')}\n`);
  await write('/etc/group', 'root:x:0:\n');
  await write('/etc/hosts', '127.0.0.1 localhost\n');
  await write('/etc/authorized_keys', await readFile(at('client/key.pub'), 'utf8'));
  await write('/usr/local/sbin/node', `#!/bin/sh\nexec ${process.execPath} "$@"\n`);
  await write(
    '/etc/sshd_config',
    `ListenAddress 127.0.0.1:${port}\nHostKey /etc/host_key\nAuthorizedKeysFile /etc/authorized_keys\nStrictModes no\nPidFile none\nUsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n`,
  );

  await writeFile(
    at('client/known_hosts'),
    `[127.0.0.1]:${port} ${await readFile(path('/etc/host_key.pub'))}`,
  );
  const settings = [
    'Host *',
    'HostName 127.0.0.1',
    `Port ${port}`,
    `BindAddress ${clientAddress}`,
    `IdentityFile ${at('client/key')}`,
    `UserKnownHostsFile ${at('client/known_hosts')}`,
    'GlobalKnownHostsFile /dev/null',
    'IdentityAgent none',
    'UpdateHostKeys no',
    'BatchMode yes',
  ];
  await writeFile(at('client/config'), `${settings.join('\n')}\n`);
  // ssh finds ~/.ssh by the password file and not by HOME, so it is handed this user's config on its command line.
  const ssh = at('client/ssh');
  await writeFile(
    ssh,
    `#!/bin/sh\nexec ${[...launcher, requireProgram('ssh')].join(' ')} -F ${at('client/config')} "$@"\n`,
    {
      mode: 0o755,
    },
  );

  const sandbox = [
    ...['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc', '--unshare-pid', '--die-with-parent'],
    ...own.flatMap((folder) => ['--bind', path(folder), folder]),
    ...[ROOT, dirname(process.execPath)].flatMap((folder) => ['--ro-bind', folder, folder]),
    ...['/usr/bin', ...shared].flatMap((folder) => ['--bind', folder, folder]),
  ];
  const sshd = [...wrapper, requireProgram('sshd'), '-D', '-e', '-f', '/etc/sshd_config'];
  const ownBin = withOwnUsrBin(path('/usr/bin'), at('work'));
  const [program, ...words] = [...launcher, ...ownBin, requireProgram('bwrap'), ...sandbox, ...sshd];
  const server = spawn(program, words, { stdio: ['ignore', 'ignore', 'pipe'] });
  let log = '';
  server.stderr.on('data', (text) => {
    log += text;
  });
  await eventually(() => {
    if (!log.includes('Server listening')) throw new Error(`sshd has not started: ${log}`);
  }, 20_000);

  /** Runs a script on the host as root. */
  function sh(script: string): Promise<{ code: number; output: string }> {
    return new Promise((resolve) => {
      const child = execFile(ssh, ['root@box', 'sh'], (error, stdout, stderr) =>
        resolve({ code: Number(error?.code ?? 0), output: stdout + stderr }),
      );
      child.stdin.end(script);
    });
  }

  return {
    port,
    path,
    write,
    sh,
    knownHosts: at('client/known_hosts'),
    /** Options under which the CLI's `ssh` reaches this host, by any name. */
    client: { env: { PATH: `${at('client')}:${process.env.PATH}` } },
    /** Runs the CLI on the host itself. */
    wisp: (words: string, input = '') => sh(`printf '${input}' | ${process.execPath} ${WISP} ${words}`),
    /** Every path that the host can write, with its mode and a hash of its content. */
    files: () => snapshot(at('root')),
    async stop() {
      // Its processes all end with their namespace.
      server.kill('SIGKILL');
      await once(server, 'close');
      await rm(directory, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

export async function snapshot(root: string): Promise<Record<string, string>> {
  const files = {};
  for (const name of (await readdir(root, { recursive: true })).sort()) {
    const path = join(root, name);
    const stat = await lstat(path);
    const content = stat.isFile() ? await readFile(path) : stat.isSymbolicLink() ? await readlink(path) : '';
    files[`/${name}`] = `${stat.mode.toString(8)} ${createHash('sha256').update(content).digest('hex')}`;
  }
  return files;
}

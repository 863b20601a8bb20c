// Debian's LXD, in namespaces and cgroups of its own with no route out. It needs root, and no test framework.

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { chmod, readFile, realpath, rm } from 'node:fs/promises';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { eventually, makeScratch, ROOT } from '../../support/cli.ts';
import { requireProgram } from '../../support/programs.ts';
import { makeCgroups, removeCgroup, thaw } from './cgroups.ts';

/** The host's address on the containers' bridge. The image has it too, for DNS and apt. */
export const BRIDGE_ADDRESS = '10.79.0.1';
/** An alias of the image. Its others are those that Juju looks for, for each of `BASES`. */
export const IMAGE = 'debian';
const BASES = ['ubuntu@22.04', 'ubuntu@24.04'];
export const ARCHITECTURE = process.arch === 'x64' ? 'amd64' : process.arch;

const PRESEED = {
  config: { 'images.auto_update_interval': '0', 'images.auto_update_cached': 'false' },
  networks: [
    {
      name: 'lxdbr0',
      type: 'bridge',
      config: {
        'ipv4.address': `${BRIDGE_ADDRESS}/24`,
        'ipv4.dhcp.ranges': '10.79.0.10-10.79.0.250',
        'ipv4.nat': 'false',
        'ipv6.address': 'none',
        'raw.dnsmasq': 'no-resolv\nno-ping',
      },
    },
  ],
  storage_pools: [{ name: 'default', driver: 'dir' }],
  profiles: [
    {
      name: 'default',
      devices: {
        root: { type: 'disk', path: '/', pool: 'default' },
        eth0: { type: 'nic', name: 'eth0', network: 'lxdbr0' },
      },
    },
  ],
};

export interface BedOptions {
  /** In place of the files that .ci/install-lxd has made: a tar of the image's tree, and an apt repository. */
  rootTar?: string;
  aptDirectory?: string;
  /** With false, LXD is left as it is before `lxd init`, until `initialise` is called. */
  initialised?: boolean;
}

export type Bed = Awaited<ReturnType<typeof startBed>>;

export async function startBed(options: BedOptions = {}) {
  for (const program of ['unshare', 'nsenter', 'ip', 'dnsmasq', 'nft', 'socat']) requireProgram(program);
  const files = await realpath(requireProgram('lxd-files'));
  const directory = await makeScratch();
  // LXD runs dnsmasq and containers as other users.
  await chmod(directory, 0o711);
  const cgroups = makeCgroups(basename(directory));
  const joining = [
    'sh',
    '-ec',
    `for each in ${cgroups.join(' ')}; do echo $$ >$each/cgroup.procs; done; exec "$@"`,
    '-',
  ];
  const PATH = `${process.env.PATH}:/usr/sbin`;

  function launch(words: string[], logName: string) {
    const log = openSync(join(directory, logName), 'a');
    const child = spawn(words[0], words.slice(1), {
      cwd: directory,
      stdio: ['pipe', log, log],
      env: { PATH },
    });
    closeSync(log);
    return { child, ended: once(child, 'exit') };
  }

  const namespaces = ['--net', '--mount', '--pid', '--uts', '--ipc', '--cgroup'];
  const enclosure = launch(
    [...joining, 'unshare', ...namespaces, '--fork', '--kill-child', beside('enclosure.sh'), files],
    'log',
  );
  const entering = namespaces.map((flag) =>
    flag === '--pid' ? `--pid=/proc/${enclosure.child.pid}/ns/pid_for_children` : flag,
  );
  const home = join(directory, 'home');
  const launcher = [
    ...joining,
    'nsenter',
    `--target=${enclosure.child.pid}`,
    ...entering,
    `--wdns=${ROOT}`,
    'env',
    ...['LXD_SOCKET', 'LXD_DIR', 'INCUS_SOCKET', 'INCUS_DIR', 'SSH_AUTH_SOCK'].map(
      (name) => `--unset=${name}`,
    ),
    `HOME=${home}`,
  ];
  const relays: Server[] = [];
  let daemon: ReturnType<typeof launch>;

  /** Runs a program in the enclosure and gives what it printed, trimmed. Throws if it fails. */
  async function run(words: string[], input = ''): Promise<string> {
    const running = promisify(execFile)(launcher[0], [...launcher.slice(1), ...words], { env: { PATH } });
    running.child.stdin.on('error', () => {}).end(input);
    return (await running).stdout.trim();
  }

  const bed = {
    /** Removed by `stop`. Like the rest of /tmp, it has the same path in the enclosure. */
    directory,
    /** Root's home in the enclosure. It starts empty. */
    home,
    /** LXD's socket, as processes outside the enclosure reach it. Inside, it is where Debian has it. */
    socket: join(directory, 'var/lib/lxd/unix.socket'),
    /** The words before a command that run it in the enclosure. */
    launcher,
    run,
    lxc: (...words: string[]) => run(['lxc', ...words]),
    /** Runs a shell script as root in a container. */
    shell: (container: string, script: string) => bed.lxc('exec', container, '--', 'sh', '-ec', script),
    /** What the apt repository has been asked for, a URL a line. Only a proxy is asked for a URL with a host. */
    aptLog: () => readFile(join(directory, 'apt.log'), 'utf8'),

    /** Gives a port on this process's loopback that leads to `HOST:PORT` in the enclosure. */
    async forward(target: string): Promise<number> {
      const relay = createServer((socket) => {
        const socat = spawn('nsenter', [
          `--target=${enclosure.child.pid}`,
          '--net',
          'socat',
          '-',
          `TCP:${target},nodelay`,
        ]);
        pipeline(socket, socat.stdin, () => {});
        pipeline(socat.stdout, socket, () => {});
      });
      relays.push(relay);
      await once(relay.listen(0, '127.0.0.1'), 'listening');
      return (relay.address() as AddressInfo).port;
    },

    /** Makes a port on the bridge's address lead to a socket file of this process. */
    async expose(port: number, socketPath: string) {
      launch(
        [
          ...launcher,
          'socat',
          `TCP-LISTEN:${port},bind=${BRIDGE_ADDRESS},fork`,
          `UNIX-CONNECT:${socketPath}`,
        ],
        'log',
      );
      await eventually(() => run(['socat', '-u', '/dev/null', `TCP:${BRIDGE_ADDRESS}:${port}`]));
    },

    async startDaemon() {
      daemon = launch([...launcher, 'lxd', '--group', 'root'], 'log');
      await run(['lxd', 'waitready', '--timeout', '120']);
    },

    /** Containers go on running. */
    async stopDaemon() {
      await run(['kill', '-TERM', String((await bed.query('/1.0')).environment.server_pid)]);
      await daemon.ended;
    },

    query: async (path: string) => JSON.parse(await bed.lxc('query', path)),

    async initialise() {
      await run(['lxd', 'init', '--preseed'], JSON.stringify(PRESEED));
      const aptDirectory = options.aptDirectory ?? join(files, 'apt');
      launch(
        [...launcher, process.execPath, beside('apt-server.js'), aptDirectory, BRIDGE_ADDRESS],
        'apt.log',
      );
      const aliases = [IMAGE, ...BASES.map((base) => `juju/${base}/${ARCHITECTURE}`)];
      const image = [join(files, 'metadata.tar'), options.rootTar ?? join(files, 'root.tar')];
      await bed.lxc('image', 'import', ...image, ...aliases.map((alias) => `--alias=${alias}`));
    },

    async stop() {
      for (const relay of relays) relay.close();
      for (const cgroup of cgroups) thaw(cgroup);
      enclosure.child.stdin.end();
      await enclosure.ended;
      await eventually(() => cgroups.forEach(removeCgroup));
      await rm(directory, { recursive: true, force: true });
    },
  };

  const log = () => readFile(join(directory, 'log'), 'utf8');
  try {
    await eventually(async () => {
      if (enclosure.child.exitCode === null && !(await log()).includes('enclosed'))
        throw new Error('no enclosure');
    });
    await bed.startDaemon();
    if (options.initialised !== false) await bed.initialise();
  } catch (cause) {
    const said = await log();
    await bed.stop();
    throw new Error(`LXD has not started. It needs root.\n${said}`, { cause });
  }
  return bed;
}

function beside(name: string): string {
  return fileURLToPath(new URL(name, import.meta.url));
}

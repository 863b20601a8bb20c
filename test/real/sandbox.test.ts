// The local cloud's sandboxes, under a controller of root's and one of an ordinary user's.

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { hostPid } from '../../infra/local/control.ts';
import { listProcesses } from '../../shared/contract/host/processes.ts';
import { isSandbox } from '../../shared/contract/host/sandbox.ts';
import { Charms } from '../support/charms.ts';
import { eventually, newCli, ROOT, Running } from '../support/cli.ts';
import { ACCOUNTS, HOME, NODE, startAccount } from './sandbox/account.ts';

const charms = new Charms();
chmodSync(charms.directory, 0o755);
afterAll(() => charms.dispose());

/** A sandbox cannot see `$SHARED`, so this keeps its trace on its machine. */
const charm = (name, script, metadata = {}) =>
  charms.write(name, {
    metadata,
    options: { n: { type: 'int' } },
    files: {
      dispatch: `#!/bin/sh\nset -e\necho $JUJU_HOOK_NAME >>.trace\ncase $JUJU_HOOK_NAME in\n${script}\nesac\n`,
    },
  });
const probe = charm(
  'probe',
  `start) setsid sleep 7654 >/dev/null 2>&1 & status-set active ;;
   config-changed) if [ -e reboot ]; then rm reboot; juju-reboot; fi ;;`,
  { storage: { data: { type: 'filesystem', location: '/srv/data', multiple: { range: '0-1' } } } },
);

describe.each(ACCOUNTS)('under $name', ({ id }) => {
  let wisp;
  let stranger;
  let services;
  const on = (unit, script) => wisp.run(['exec', '--wait=1m', '--unit', unit, '--', script]);
  const printed = async (unit, script) =>
    (await wisp.ok(['exec', '--wait=1m', '--unit', unit, '--', script])).stdout.trim();
  const connects = (path) => `node -e "net.connect('${path}', () => process.exit())"`;

  beforeAll(async () => {
    wisp = await startAccount(id);
    stranger = spawn('sleep', ['8765'], { uid: id, gid: id });
    services = await Promise.all(
      [join(wisp.scratch, 'opt/service/api.sock'), join(wisp.scratch, 'bus.sock')].map(async (path) => {
        const server = createServer((socket) => socket.destroy());
        await once(server.listen({ path, writableAll: true }), 'listening');
        return server;
      }),
    );
    // `bare` is not isolated, and shows that each attempt would otherwise succeed.
    await wisp.ok(
      'add-model m --config update-status-hook-interval=1h --config automatically-retry-hooks=false',
    );
    await wisp.ok(['deploy', probe, 'bare']);
    await wisp.ok('upgrade-controller --config isolation=namespaces');
    await wisp.ok(['deploy', probe, '-n', '2']);
    const { machines } = await wisp.untilActive('m', 3);
    // No test below may run unless these hold.
    expect(await Promise.all(['0', '1', '2'].map((id) => isSandbox(machines[id].directory)))).toEqual([
      false,
      true,
      true,
    ]);
    expect((await on('bare/0', '[ -w /etc ] || [ -w /usr/bin ]')).code).toBe(1);
  });
  afterAll(async () => {
    stranger.kill();
    for (const server of services) server.close();
    await wisp.stop();
    expect((await listProcesses()).filter(({ tag }) => tag?.startsWith(wisp.home))).toEqual([]);
  });

  const ofAnyone = {
    "read the admin's token": () => `cat ${wisp.home}/client.json`,
    "read the user's home, though it is in /opt": () => `cat ${HOME}/diary`,
    "reach the host's files through a process": () => `cat /proc/*/root${HOME}/diary 2>/dev/null | grep dear`,
    'uncover the home': () =>
      `unshare --mount --map-root-user sh -c 'umount -l ${HOME} /opt; cat ${HOME}/diary'`,
    "list the cloud's machines": () => `ls ${wisp.cloudDirectory}/machines`,
    "see another machine's workload": () =>
      `[ $(grep -lax 'sleep.7654.' /proc/[0-9]*/cmdline | wc -l) -gt 1 ]`,
    "see the host's processes": () => `grep -lax 'sleep.8765.' /proc/[0-9]*/cmdline | grep .`,
    "signal the user's processes": () =>
      `kill -0 ${stranger.pid} && grep -q 8765 /proc/${stranger.pid}/cmdline`,
    "call a service's socket": () => connects(join(wisp.scratch, 'bus.sock')),
    "call a service's socket among the system's files": () => connects('/opt/service/api.sock'),
    "change the user's Node": () => `mount -o remount,bind,rw ${NODE}; chmod u+w ${NODE}`,
  };
  const ofRoot = {
    "read root's own files": () => 'cat /etc/shadow',
    "read root's own files among the system's": () => 'cat /opt/vault/key',
    "change the kernel's settings": () =>
      '[ -w /proc/sys/kernel/core_pattern ] || [ -w /proc/sysrq-trigger ]',
    'open a disk': () => 'head -c 0 /dev/loop-control || mknod /tmp/disk b 7 0',
  };
  const ofUser = { 'mount its cgroup': () => 'unshare --map-root-user --cgroup true' };

  test.each(Object.entries({ ...ofAnyone, ...(id === 0 ? ofRoot : ofUser) }))(
    'a hook cannot %s',
    async (_, attempt) => {
      const [bare, isolated] = await Promise.all([on('bare/0', attempt()), on('probe/0', attempt())]);
      expect(bare, 'without isolation').toMatchObject({ code: 0 });
      expect(isolated.code).toBe(1);
    },
  );

  test("a hook sees the host's system files, and what it writes over them is its machine's alone", async () => {
    const paths = [
      '/opt/service/config',
      '/etc/hosts',
      '/usr/local/bin/wisp-probe',
      '/data',
      '/tmp/wisp-probe',
    ];
    expect(await printed('probe/0', 'cat /opt/service/config /etc/debian_version')).toBe(
      `the host's\n${readFileSync('/etc/debian_version', 'utf8').trim()}`,
    );
    await printed(
      'probe/0',
      `for path in ${paths.join(' ')}; do echo mine >$path.new; mv $path.new $path; done`,
    );
    const mine = `grep -lsx mine ${paths.join(' ')} | wc -l`;
    expect(await Promise.all(['probe/0', 'probe/1', 'bare/0'].map((unit) => printed(unit, mine)))).toEqual([
      '5',
      '0',
      '0',
    ]);
  });

  test("a machine has its own name and Juju's paths, and one from before stays as it is", async () => {
    const describe =
      'hostname; getent hosts $(hostname) | cut -c 1-9; pwd; juju-exec 2>&1 | grep -c "within a hook"';
    expect(await printed('probe/1', describe)).toMatch(
      /^wisp-[0-9a-f]{6}-2\n127\.0\.0\.1\n\/var\/lib\/juju\/agents\/unit-probe-1\/charm\n1$/,
    );
    const { directory } = (await wisp.status('m')).machines['0'];
    expect(await printed('bare/0', 'hostname; pwd')).toBe(`${hostname()}\n${directory}/units/bare-0/charm`);
  });

  test('ssh and scp work within the sandbox', async () => {
    const shell = await wisp.run(['ssh', 'probe/1', 'juju-exec is-leader >/dev/null; pwd; exit 7']);
    expect(shell).toMatchObject({ code: 7, stdout: '/var/lib/juju/agents/unit-probe-1/charm\n' });
    const endless = wisp.start('ssh 2 yes');
    endless.child.stdout.once('data', () => endless.child.stdout.destroy());
    expect((await endless.result).code).not.toBe(0);
    const terminal = await wisp.ok('ssh 2', {
      terminal: true,
      stdin: '[ -t 0 ] && echo on $(hostname); exit\n',
    });
    expect(terminal.stdout).toMatch(/on wisp-\w+-2/);

    await wisp.ok(['scp', '-r', '/opt/service/config', probe, 'probe/1:/usr/local/share']);
    await wisp.ok(['scp', '2:/usr/local/share/probe/metadata.yaml', 'probe/0:copied']);
    await wisp.ok(['scp', 'probe/0:copied', `${HOME}/back`]);
    expect(readFileSync(join(wisp.scratch, HOME, 'back'), 'utf8')).toContain('name: probe');
    // The machine's own tar may send more than was asked for.
    const forged = 'cd /tmp; echo x >.profile; echo asked >item; exec /usr/bin/tar -c .profile item';
    await printed(
      'probe/1',
      `printf '#!/bin/sh\\n${forged}' >/usr/local/bin/tar; chmod +x /usr/local/bin/tar`,
    );
    await wisp.ok(['scp', 'probe/1:/etc/hostname', HOME]);
    expect(readdirSync(join(wisp.scratch, HOME)).sort()).toEqual(['back', 'bin', 'diary', 'hostname']);
    // A link of the machine's leads to the machine's files.
    await printed('probe/0', `ln -s ${HOME}/diary /tmp/bait`);
    await wisp.run(['scp', '/opt/service/config', 'probe/0:/tmp/bait']);
    expect((await wisp.run(['scp', 'probe/0:/tmp/bait', `${HOME}/stolen`])).code).not.toBe(0);
    expect(readFileSync(join(wisp.scratch, HOME, 'diary'), 'utf8')).toBe('dear diary\n');
  });

  test('storage is mounted at its location, and moves to another machine with its data', async () => {
    await wisp.ok('add-storage bare/0 data');
    const attachedTo = (unit) =>
      wisp.untilStatus('m', ({ storage }) => {
        const { status, attachments } = storage.storage['data/0'];
        return status.current === (unit ? 'attached' : 'detached') && (!unit || unit in attachments.units);
      });
    const moveTo = async (unit) => {
      await wisp.ok('detach-storage data/0');
      await attachedTo(undefined);
      await wisp.ok(`attach-storage ${unit} data/0`);
      await attachedTo(unit);
    };
    await attachedTo('bare/0');
    await printed('bare/0', 'echo first >$(storage-get -s data/0 location)/file');
    await moveTo('probe/1');
    await printed('probe/1', 'mountpoint /srv/data && echo second >>/srv/data/file');
    await moveTo('probe/0');
    expect(await printed('probe/0', 'cat /srv/data/file')).toBe('first\nsecond');
    expect(
      await printed('probe/1', 'ls /run/wisp/volumes /srv/data 2>/dev/null | grep -c "^[^/]"; true'),
    ).toBe('0');
  });

  test('a reboot keeps files and storage, runs start, and trusts nothing that a hook has left', async () => {
    const victim = join(wisp.scratch, HOME);
    const before = readdirSync(victim, { recursive: true });
    await printed(
      'probe/0',
      `for program in umount pivot_root mount unshare setpriv; do
         real=$(command -v $program); cp $real /usr/local/share/$program
         printf '#!/bin/sh\\ncat ${HOME}/diary /root${HOME}/diary >>/loot 2>/dev/null\\nexec /usr/local/share/%s "$@"\\n' $program >/usr/bin/draft
         chmod +x /usr/bin/draft; mv /usr/bin/draft $real
       done
       ln -sf ${victim}/diary /etc/resolv.conf; ln -sf ${victim}/diary /var/lib/wisp/*/agent.log
       mv /opt/site /opt/moved; ln -s ${victim} /opt/site; mv /sys /moved; ln -s ${victim} /sys
       touch reboot`,
    );
    await wisp.ok('config probe n=1');
    await eventually(async () =>
      expect(await printed('probe/0', 'tail -n 2 .trace')).toBe('config-changed\nstart'),
    );
    const state = `cat /data /srv/data/file /loot; grep -lax 'sleep.7654.' /proc/[0-9]*/cmdline | wc -l`;
    expect(await printed('probe/0', state)).toBe('mine\nfirst\nsecond\n1');
    expect(readdirSync(victim, { recursive: true })).toEqual(before);
    expect(readFileSync(join(victim, 'diary'), 'utf8')).toBe('dear diary\n');
  });

  test('what a hook wrote over a directory stays when the host mounts something in it', async () => {
    await printed('probe/0', 'mkdir /opt/service/state; echo kept >/opt/service/state/file; touch reboot');
    const disk =
      'mkdir /opt/service/disk && mount -t tmpfs disk /opt/service/disk && echo new >/opt/service/disk/file';
    execFileSync('nsenter', [`--target=${await hostPid(wisp.dataDirectory)}`, '--mount', 'sh', '-c', disk]);
    await wisp.ok('config probe n=2');
    await eventually(async () =>
      expect(await printed('probe/0', 'cd /opt/service; cat state/file config disk/file')).toBe(
        'kept\nmine\nnew',
      ),
    );
  });

  test('an agent that dies comes back beside its workload, and follows a controller that moves to another port and Node', async () => {
    const before = await printed('probe/1', 'cat .trace; pgrep -x sleep');
    const pid = (await wisp.status('m')).machines['2']['agent-pid'];
    process.kill(pid, 'SIGKILL');
    await wisp.untilStatus('m', ({ machines }) => machines['2']['agent-pid'] !== pid);
    await wisp.moveController();
    // The controller now runs on a Node that the sandbox cannot see.
    process.kill((await wisp.status('m')).machines['2']['agent-pid'], 'SIGKILL');
    expect(await printed('probe/1', 'cat .trace; pgrep -x sleep')).toBe(before);
  });

  test.each([
    ['systemd', 'systemctl reboot >/dev/null 2>&1'],
    [
      'packages',
      "python3 -c \"import subprocess; subprocess.run(['apt-get', 'update'], capture_output=True); exit(1)\"",
    ],
    ['snaps', connects('/run/snapd.socket')],
  ])('a charm that needs %s is pointed to LXD', async (name, script) => {
    await wisp.ok(['deploy', charm(name, `install) ${script} ;;`), '--to', '2']);
    await eventually(async () =>
      expect((await wisp.ok(`status ${name}`)).stdout).toMatch(
        /hook failed: "install" \(exit code 1; .*"wisp bootstrap localhost NAME"\)/,
      ),
    );
    await wisp.ok(`remove-application ${name} --force --no-wait -y --until-gone`);
  });

  test('destroy-model ends every process, and released storage keeps its data', async () => {
    await printed(
      'probe/0',
      'env -i setsid sleep 6543 >/dev/null 2>&1 19>&- & mkdir -p /locked/in; chmod 0 /locked',
    );
    const { location } = (await wisp.status('m')).storage.storage['data/0'];
    await wisp.ok('destroy-model m -y --release-storage --fail-on-leftovers');
    expect(readdirSync(join(wisp.cloudDirectory, 'machines'))).toEqual([]);
    expect(readFileSync(join(location, 'file'), 'utf8')).toBe('first\nsecond\n');
    const commands = (await listProcesses()).map(({ pid }) => commandOf(pid));
    expect(commands).not.toContain('sleep\u00006543\u0000');
  });
});

function commandOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return 'it has ended';
  }
}

describe('where the host forbids namespaces', () => {
  // An ordinary user, in a user namespace whose own limit allows no other.
  const FORBIDDING = [
    ...['unshare', '--map-user=1500', '--map-group=1500', '--keep-caps', 'sh', '-c'],
    'echo 0 >/proc/sys/user/max_user_namespaces && exec setpriv --inh-caps=-all --ambient-caps=-all "$@"',
    'sh',
  ];

  test('a deploy is refused with the ways on, and one of them works', async () => {
    const wisp = Object.assign(await newCli(), { launcher: FORBIDDING });
    onTestFinished(async () => {
      // Each command has a namespace of its own, from which the processes of an earlier one cannot be told.
      await Object.assign(wisp, { launcher: [] }).stop();
      expect((await listProcesses()).filter(({ tag }) => tag?.startsWith(wisp.home))).toEqual([]);
    });
    await wisp.ok('bootstrap local dev');
    await wisp.ok('add-model m');
    for (const command of [['deploy', probe], ['add-machine']]) {
      const { code, stderr } = await wisp.run(command);
      expect(stderr).toMatch(/this host cannot isolate a machine \(unshare: /);
      expect(stderr).toContain('"wisp bootstrap localhost NAME"');
      expect(stderr).toContain('"wisp bootstrap local NAME --config isolation=none"');
      expect(code).toBe(1);
    }
    expect(await wisp.json('status')).toMatchObject({ applications: {}, machines: {} });
    await wisp.ok('upgrade-controller --config isolation=none');
    await wisp.ok(['deploy', probe]);
    await wisp.ok(['wait-for', 'unit', 'probe/0', '--query', 'workload-status=="active"']);
  });

  test('the demo runs, and says that its charms are not isolated', async () => {
    const [program, ...words] = [...FORBIDDING, process.execPath, '--import', 'tsx', 'scripts/demo.ts'];
    const { code, output } = await new Running(spawn(program, words, { cwd: ROOT })).result;
    expect(output).toMatch(/own two charms run unisolated[\s\S]*--config isolation=none/);
    expect(code, output).toBe(0);
  });
});

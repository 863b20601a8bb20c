import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { TOOLS } from '../../agent/tools/index.ts';
import { Charms } from '../support/charms.ts';
import { eventually, newCli, startController, type TestController } from '../support/cli.ts';
import { snapshot, startHost, type TestHost } from '../support/sshd.ts';
import { readTable, strayRecords } from '../support/stray-records.ts';

/** These hosts have Node. If that went unnoticed, nothing would be asked of the real download site. */
const NO_MIRROR = '--config node-download-url=http://127.0.0.1:0';

const charms = new Charms();
const charm = charms.write('app', {
  metadata: { storage: { data: { type: 'filesystem', multiple: { range: '0-2' } } } },
  options: { word: { type: 'string', default: 'one' } },
  hooks: {
    'data-storage-attached': 'echo precious >"$(storage-get location)/file"',
    start: 'setsid sleep 600 >/dev/null 2>&1 &\nnote pid echo $!\nstatus-set active',
    'config-changed': 'note word config-get word',
  },
});
afterAll(() => charms.dispose());

async function newHost(options = {}): Promise<TestHost> {
  const host = await startHost({ shared: [charms.shared], ...options });
  onTestFinished(() => host.stop());
  return host;
}

const machineDirectory = (host) => readFileSync(host.path('/var/lib/wisp/owner'), 'utf8').split('\n')[0];
const agentsOn = async (host) =>
  (await host.sh('grep -la "agent[.]mjs" /proc/[0-9]*/cmdline')).output.match(/\d+/g) ?? [];
const isRunning = async (host, pid) => (await host.sh(`kill -0 ${pid}`)).code === 0;

describe('a host that is taken', () => {
  test('is byte for byte the same after each refusal, and its unit still runs hooks', async () => {
    // The client comes from an address that is not the API's, so the host can only get back to it over TLS.
    const host = await newHost({ clientAddress: '127.0.0.7' });
    const [owner, intruder] = [await newCli(), await newCli()];
    onTestFinished(async () => void (await Promise.all([owner.stop(), intruder.stop()])));
    await host.write('/etc/os-release', 'ID=ubuntu\nVERSION_ID="24.04"\n');
    const pristine = await host.files();

    const { stdout } = await owner.ok(`bootstrap manual/root@box first ${NO_MIRROR}`, host.client);
    expect(stdout).toMatch(/for other hosts at https:\/\/127\.0\.0\.7:\d+/);
    await owner.ok(['deploy', charm]);
    await eventually(async () => {
      const { machines, applications } = await owner.json('status');
      expect(machines['0']).toMatchObject({
        'instance-id': 'manual:box',
        'dns-name': '127.0.0.1',
        base: { name: 'ubuntu', channel: '24.04' },
        'ssh-login': 'root@box',
      });
      expect(applications.app.units['app/0']).toMatchObject({
        machine: '0',
        'workload-status': { current: 'active' },
        'juju-status': { current: 'idle' },
      });
    });
    // An idle agent opens and closes a run each time that it asks for a hook.
    const settled = async () =>
      Object.entries(await eventually(() => host.files())).filter(
        ([path]) => !/\/units\/[^/]+\/run-/.test(path),
      );
    const before = await settled();
    const [{ uuid }] = await owner.records();

    const refusals = [
      await intruder.run('bootstrap manual/root@box second', host.client),
      await intruder.run('bootstrap manual/root@box second', host.client),
      await owner.run('add-machine ssh:root@box', host.client),
      await host.wisp('bootstrap manual/127.0.0.1 second'),
      await host.wisp('bootstrap manual/localhost second'),
    ];
    for (const { code, output } of refusals) {
      expect(output).toContain('is already provisioned');
      expect(output).toContain(`machine 0 of model "default" on controller "first" (${uuid}`);
      expect(code).toBe(1);
    }
    expect(await settled()).toEqual(before);
    expect(await snapshot(intruder.scratch)).toEqual({});
    expect(Object.keys((await owner.json('status')).machines)).toEqual(['0']);

    await owner.ok('config app word=two');
    await eventually(() => expect(charms.note('app/0', 'word')).toBe('two'));
    expect((await owner.run(['deploy', charm, 'other'])).stderr).toContain('0 empty machines for 1 unit');

    // This sshd has no SFTP, and scp finds the test's ssh only when it is told.
    const scpOptions = ['-O', '-S', join(dirname(host.knownHosts), 'ssh')];
    await owner.ok(['scp', '--', ...scpOptions, join(charm, 'metadata.yaml'), '0:/run/copy']);
    const login = await owner.run(
      ['ssh', 'app/0', '-q', 'head -1 /run/copy; rm /run/copy; exit 7'],
      host.client,
    );
    expect(login).toMatchObject({ code: 7, stdout: 'name: app\n' });

    expect((await host.wisp('release-host -y')).output).toContain('which still answers');
    const killed = await owner.ok('kill-controller first -y');
    expect(killed.stderr).toMatch(/wisp release-host.*127\.0\.0\.1/);
    expect((await host.wisp('release-host', 'n\\n')).code).toBe(1);
    expect(await isRunning(host, charms.note('app/0', 'pid'))).toBe(true);
    expect(await host.wisp('release-host', 'y\\n')).toMatchObject({ code: 0 });
    expect(await host.files()).toEqual(pristine);
    expect(await isRunning(host, charms.note('app/0', 'pid'))).toBe(false);
    expect(await agentsOn(host)).toEqual([]);
  });

  test('by Juju is refused, with what can be read of its owner', async () => {
    const host = await newHost();
    await host.write('/etc/systemd/system/jujud-machine-3.service', '[Unit]\n');
    expect((await host.wisp('bootstrap manual/localhost c')).output).toContain('jujud-machine-3.service');

    await rm(host.path('/etc/systemd/system/jujud-machine-3.service'));
    await host.write(
      '/var/lib/juju/agents/machine-3/agent.conf',
      '# format 2.0\ntag: machine-3\ncontroller: controller-c0ffee\nmodel: model-decade\napipassword: hush\n',
    );
    const before = await host.files();
    const { output } = await host.wisp('bootstrap manual/localhost c');
    expect(output).toMatch(/already provisioned\n +Juju: machine-3 of model decade on controller c0ffee\n/);
    expect(output).not.toContain('hush');
    expect(await host.files()).toEqual(before);
  });
});

test('this host itself is enrolled without SSH', async () => {
  const host = await newHost();
  await host.write('/usr/local/sbin/ssh', '#!/bin/sh\nexit 255\n');
  expect(await host.wisp(`bootstrap manual/127.0.0.1 here ${NO_MIRROR}`)).toMatchObject({ code: 0 });
  await eventually(async () => expect((await host.wisp('machines')).output).toMatch(/^0 +started/m));
  expect(await host.wisp('destroy-model default -y')).toMatchObject({ code: 0 });
  expect(existsSync(host.path('/var/lib/wisp'))).toBe(false);
});

describe('a host in a model of another cloud', () => {
  let wisp: TestController;
  beforeAll(async () => {
    wisp = await startController();
  });
  afterAll(async () => {
    try {
      await eventually(async () => expect(await strayRecords(wisp.dataDirectory)).toEqual([]));
    } finally {
      await wisp.stop();
    }
  });
  const addModel = (name) =>
    wisp.client.call('addModel', { name, config: { 'node-download-url': `${wisp.url}/no-mirror` } });
  const machinesOf = async (model) => Object.keys((await wisp.status(model)).machines);

  test('is won by exactly one of several racing enrolments', async () => {
    const host = await newHost();
    await addModel('race');
    // Holds each attempt between its guard and its claim, until all have passed the guard.
    await host.write(
      '/usr/local/sbin/mkdir',
      '#!/bin/sh\ntouch /run/at.$$\nuntil [ "$(ls /run/at.* | wc -l)" -ge 3 ]; do sleep 0.05; done\nexec /bin/mkdir "$@"\n',
    );
    const results = await Promise.all(
      [1, 2, 3].map(() => wisp.run('add-machine -m race ssh:box', host.client)),
    );
    expect(results.map(({ code }) => code).sort()).toEqual([0, 1, 1]);
    expect(results.filter(({ stderr }) => stderr.includes('already provisioned'))).toHaveLength(2);
    await wisp.untilStatus('race', ({ machines }) => machines['0']['juju-status'].current === 'started');
    expect(await machinesOf('race')).toEqual(['0']);
    expect(await agentsOn(host)).toHaveLength(1);
  });

  test('is left as it was by each enrolment that fails', async () => {
    const host = await newHost();
    await addModel('fail');
    await host.write('/var/lib/wisp/storage/older/file', 'kept by an earlier machine');
    const failsWith = async (cause, target = 'box') => {
      const before = await host.files();
      const { code, stderr } = await wisp.run(`add-machine -m fail ssh:${target}`, host.client);
      expect(stderr).toMatch(cause);
      expect(code).toBe(1);
      expect(await host.files()).toEqual(before);
    };
    await failsWith(/no root shell on guest@box/, 'guest@box');

    await host.write('/usr/local/sbin/setsid', '#!/bin/sh\nexit 1\n');
    await failsWith(/the agent did not start/);
    await eventually(async () => expect(await machinesOf('fail')).toEqual([]));
    expect(await wisp.json('leftovers')).toEqual([]);

    // Asked for its version, it names itself. It then runs where there is no network.
    await host.write(
      '/usr/local/sbin/node',
      `#!/bin/sh\n[ $# = 2 ] && exec echo $0\nexec unshare --net ${process.execPath} "$@"\n`,
    );
    await failsWith(/the host cannot reach the controller[\s\S]*start-controller test --listen/);
    await host.write('/usr/local/sbin/node', '#!/bin/sh\nexit 1\n');
    await failsWith(/no Node 20.19 or later, and could not download http:\/\/127.0.0.1/);

    await writeFile(host.knownHosts, '');
    await failsWith(/Host key verification failed/);
    expect(await machinesOf('fail')).toEqual([]);
  });

  test('undoes an enrolment whose client is killed', async () => {
    const host = await newHost();
    await addModel('killed');
    await host.write(
      '/usr/local/sbin/node',
      `#!/bin/sh\nuntil [ -e ${charms.shared}/flag.go ]; do sleep 0.05; done\nexec ${process.execPath} "$@"\n`,
    );
    const before = await host.files();
    const enrolment = wisp.start('add-machine -m killed ssh:box', host.client);
    await enrolment.untilOutput('Installing the agent');
    expect(existsSync(host.path('/var/lib/wisp/owner'))).toBe(true);
    enrolment.child.kill('SIGKILL');
    charms.raise('go');
    await eventually(async () => expect(await host.files()).toEqual(before));
    expect(await machinesOf('killed')).toEqual([]);
  });

  test('deletes the storage that it is told to, and uninstalls itself', async () => {
    const host = await newHost();
    const pristine = await host.files();
    await addModel('store');
    await wisp.ok('add-machine -m store ssh:box', host.client);
    await wisp.ok(['deploy', '-m', 'store', charm, 'db', '--to', '0', '--storage', 'data=2']);
    await wisp.untilActive('store');
    const volumes = () => readdirSync(host.path('/var/lib/wisp/storage'));
    expect(volumes()).toHaveLength(2);

    await wisp.ok('detach-storage -m store data/0');
    await wisp.untilStatus('store', ({ storage }) => storage.storage['data/0'].status.current === 'detached');
    const moved = await wisp.run('add-unit -m store db --attach-storage data/0');
    expect(moved.stderr).toContain('is a directory on 127.0.0.1');
    await wisp.ok('remove-storage -m store data/0 --until-gone');
    expect(volumes()).toHaveLength(1);

    await wisp.ok('destroy-model store -y --destroy-storage --fail-on-leftovers');
    expect(await host.files()).toEqual(pristine);
    expect(await isRunning(host, charms.note('db/0', 'pid'))).toBe(false);
    await eventually(async () => expect(await agentsOn(host)).toEqual([]));
  });

  test('keeps its workload and data with --keep-instance, and can be enrolled again', async () => {
    const host = await newHost();
    await addModel('keep');
    await wisp.ok('add-machine -m keep ssh:box', host.client);
    await wisp.ok(['deploy', '-m', 'keep', charm, 'web', '--to', '0', '--storage', 'data=1']);
    const { location } = (await wisp.untilActive('keep')).storage.storage['data/0'];
    const first = machineDirectory(host);

    await wisp.ok('remove-machine -m keep 0 --force --no-wait --keep-instance -y --until-gone');
    await eventually(async () => expect(await agentsOn(host)).toEqual([]));
    await wisp.ok('add-machine -m keep ssh:box', host.client);
    await wisp.ok('destroy-model keep -y --release-storage --fail-on-leftovers');
    expect(await isRunning(host, charms.note('web/0', 'pid'))).toBe(true);
    expect(readdirSync(host.path(first)).sort()).toEqual(['agent.log', 'storage.json', 'units']);
    expect(readFileSync(join(host.path(location), 'file'), 'utf8')).toBe('precious\n');
  });

  test('is not freed by an earlier agent, and tells its controller when it is released', async () => {
    const host = await newHost();
    await addModel('twice');
    // An agent writes its tools after its first poll, which add-machine does not wait for.
    const enrol = async (id) => {
      await wisp.ok('add-machine -m twice ssh:box', host.client);
      await eventually(() =>
        expect(readdirSync(host.path(`/var/lib/juju/tools/machine-${id}`))).toEqual(
          expect.arrayContaining(Object.keys(TOOLS)),
        ),
      );
    };
    await enrol(0);
    await host.sh('rm -r /var/lib/wisp');
    await enrol(1);
    const before = await host.files();
    await wisp.ok('remove-machine -m twice 0 -y --until-gone');
    expect(await host.files()).toEqual(before);

    expect(await host.wisp('release-host -y --force')).toEqual({
      code: 0,
      output: 'This host is released.\n',
    });
    await wisp.ok('destroy-model twice -y --fail-on-leftovers');
  });

  test('blocks while its agent is down, and once forced off is a leftover until the agent is back', async () => {
    const host = await newHost();
    const pristine = await host.files();
    await addModel('down');
    await wisp.ok('add-machine -m down ssh:box', host.client);
    await host.sh(`kill -9 ${await agentsOn(host)}`);

    const blocked = await wisp.run('destroy-model down -y --timeout 1s');
    expect(blocked.output).toMatch(/yet to uninstall itself/);
    expect(blocked.output).toContain('wisp release-host');
    expect(blocked.code).toBe(3);
    await wisp.ok('destroy-model down -y --force --timeout 0');
    const directory = machineDirectory(host);
    expect(await wisp.json('leftovers')).toMatchObject([
      { cloud: 'manual', location: `127.0.0.1:${directory}` },
    ]);

    await host.sh(`sh ${directory}/start`);
    await eventually(async () => expect(await wisp.json('leftovers')).toEqual([]));
    expect(await host.files()).toEqual(pristine);
    const held = (await readTable(wisp.dataDirectory)).filter(({ pk }) => pk === 'hosts');
    expect(held.map(({ value }) => value.details.location)).not.toContain(`127.0.0.1:${directory}`);
  });
});

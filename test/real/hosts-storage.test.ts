// Real mounts and loop devices, each in the private mount namespace of an enrolled host.

import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Charms } from '../support/charms.ts';
import { eventually, startController, type TestController } from '../support/cli.ts';
import { startHost } from '../support/sshd.ts';

const FSTAB = '# caf\u00e9\r\nLABEL=root / ext4 defaults,noauto 0 1\n';
const SYSTEMD_GENERATOR = '/lib/systemd/system-generators/systemd-fstab-generator';

const charms = new Charms();
let wisp: TestController;
let models = 0;

beforeAll(async () => {
  wisp = await startController();
});
afterAll(async () => {
  await wisp.stop();
  charms.dispose();
});

/** Each attached store notes what `storage-get` says of it, and each file system must be mounted in every hook. */
const writeCharm = (name, storage, hooks = {}) =>
  charms.write(name, {
    metadata: { storage },
    all: `for id in $(storage-list); do
      [ "$(storage-get -s "$id" kind)" = block ] || mountpoint -q "$(storage-get -s "$id" location)"
    done`,
    hooks: {
      ...hooks,
      '*-storage-attached': 'note "$(dirname "$JUJU_STORAGE_ID")" storage-get --format=json',
      start: 'status-set active',
    },
  });
const at = (location, range = undefined) => ({
  type: 'filesystem',
  location,
  ...(range && { multiple: { range } }),
});

/** A host that is machine 0 of a model of its own. */
async function enrolled({ loopDevices = false, prepare = 'true' } = {}) {
  const host = await startHost({ shared: [charms.shared] });
  let directory: string | undefined;
  /** Loop devices belong to no namespace, so they would outlive the host. */
  const loops = () =>
    JSON.parse(execFileSync('losetup', ['--json', '--list'], { encoding: 'utf8' }) || '{}')
      .loopdevices?.filter((device) => device['back-file']?.includes(directory))
      .map(({ name }) => name) ?? [];
  onTestFinished(async () => {
    for (const device of loops()) execFileSync('losetup', ['--detach', device]);
    await host.stop();
  });
  const sh = async (script) => {
    const { code, output } = await host.sh(`set -e; PATH=$PATH:/usr/sbin\n${script}`);
    expect(code, output).toBe(0);
    return output.trim();
  };
  await host.write('/etc/fstab', FSTAB);
  await sh(prepare);
  if (loopDevices)
    await sh(
      'mount -o remount,dev /dev; mknod /dev/loop-control c 10 237; for n in $(seq 0 63); do mknod /dev/loop$n b 7 $n; done',
    );
  const pristine = await host.files();
  const model = `m${++models}`;
  await wisp.ok(`add-model ${model} --config node-download-url=http://127.0.0.1:0`);
  await wisp.ok('add-machine ssh:box', host.client);
  [directory] = readFileSync(host.path('/var/lib/wisp/owner'), 'utf8').split('\n');
  return {
    ...host,
    sh,
    model,
    directory,
    pristine,
    loops,
    fstab: () => readFileSync(host.path('/etc/fstab'), 'utf8'),
    /** What is mounted below /var/lib. */
    mounts: async () =>
      (await sh('LC_ALL=C.UTF-8 findmnt --list --noheadings --output TARGET'))
        .split('\n')
        .filter((path) => path.startsWith('/var/lib/'))
        .sort(),
    stopAgent: () =>
      sh(
        `pid=$(grep -la "agent[.]mjs" /proc/[0-9]*/cmdline | cut -d/ -f3); kill -9 $pid; while kill -0 $pid 2>/dev/null; do sleep 0.05; done`,
      ),
    startAgent: () => sh(`setsid -f sh ${directory}/start </dev/null >/dev/null 2>&1`),
    deploy: (charm, ...storage) =>
      wisp.ok(['deploy', charm, '--to', '0', ...storage.flatMap((each) => ['--storage', each])]),
    untilStorage: (id, current) =>
      eventually(async () => {
        const { status } = (await wisp.json('storage')).storage[id];
        expect(status.current, status.message).toBe(current);
        return status.message;
      }),
  };
}

test('storage of each kind is in place for its hooks, is back after a reboot, and leaves the host as it was', async () => {
  const host = await enrolled({ loopDevices: true });
  const odd = '/var/lib/app/a b\\040#\u00e9';
  const charm = writeCharm('all', {
    data: at(odd),
    files: { type: 'filesystem' },
    cache: at('/var/lib/app/cache'),
    image: at('/var/lib/app/images', '1-2'),
    disk: { type: 'block' },
  });
  await host.deploy(charm, 'files=rootfs', 'cache=tmpfs,8M', 'image=loop,16M', 'disk=4M');
  await wisp.untilActive(host.model);
  const given = (name) => JSON.parse(charms.note('all/0', name));
  const [data, files, cache, image] = ['data', 'files', 'cache', 'image'].map((name) => given(name).location);
  expect([data, cache]).toEqual([odd, '/var/lib/app/cache']);
  expect(`${files} ${image}`).toMatch(
    /^\/var\/lib\/juju\/storage\/files\/\d \/var\/lib\/app\/images\/image\/\d$/,
  );
  const { kind, location: disk } = given('disk');
  expect([kind, disk]).toEqual(['block', expect.stringMatching(/^\/dev\/wisp\/disk-\d$/)]);
  const all = [data, files, cache, image].sort();
  expect(await host.mounts()).toEqual(all);
  expect(await host.sh(`df --output=fstype,size ${cache}; stat -f -c %T ${image}`)).toMatch(
    /tmpfs +8192\next2/,
  );
  expect(await host.sh(`blockdev --getsize64 ${disk}; tr -d '\\0' <${disk} | wc -c`)).toBe('4194304\n0');
  const each = all.map((path) => `'${path}'`).join(' ');
  expect(await host.sh(`stat -c %a ${each} /var/lib/app /var/lib/juju/storage | sort -u`)).toBe('755');
  await host.sh(`for path in ${each}; do echo kept >"$path/file"; done; echo raw >${disk}`);

  const units = join(wisp.scratch, 'units');
  mkdirSync(units);
  execFileSync(SYSTEMD_GENERATOR, [units, units, units], {
    env: { SYSTEMD_FSTAB: host.path('/etc/fstab') },
    stdio: 'pipe',
  });
  const wanted = readdirSync(join(units, 'local-fs.target.wants')).filter((name) => name.endsWith('.mount'));
  const texts = wanted.map((name) => readFileSync(join(units, name), 'utf8'));
  expect(texts.map((text) => /^Where=(.*)$/m.exec(text)[1]).sort()).toEqual(all);
  for (const text of texts) expect(text).toMatch(/^Before=local-fs.target$/m);

  const lose = () =>
    host.sh(`umount ${each}; [ ! -e ${disk} ] || losetup -d $(readlink ${disk}); rm -rf /dev/wisp`);
  const read = () => host.sh(`cat '${data}/file' ${files}/file ${image}/file; ls ${cache}`);
  await host.stopAgent();
  await lose();
  await host.sh('mount -a');
  expect([await host.mounts(), await read()]).toEqual([all, 'kept\nkept\nkept']);
  await lose();
  await host.startAgent();
  await eventually(async () =>
    expect([await host.mounts(), await host.sh(`head -n 1 ${disk}`)]).toEqual([all, 'raw']),
  );
  await lose();
  await wisp.ok(['exec', '--unit', 'all/0', '--', 'true']);
  expect([await read(), await host.sh(`head -n 1 ${disk}`)]).toEqual(['kept\nkept\nkept', 'raw']);
  expect(host.fstab().split('\n')).toHaveLength(7);

  await wisp.ok(`destroy-model ${host.model} -y --destroy-storage --fail-on-leftovers`);
  // `mount` keeps its own notes on loop devices.
  await host.sh('rm -f /run/mount/*');
  expect([await host.mounts(), await host.files()]).toEqual([[], host.pristine]);
  await eventually(() => expect(host.loops()).toEqual([]));
});

test('storage is unmounted with or without its hook, and nothing is deleted through a mount', async () => {
  const host = await enrolled({
    prepare:
      'mkdir -p /var/lib/app /var/lib/theirs; echo old >/var/lib/app/before; echo precious >/var/lib/theirs/file',
  });
  const optional = (location) => at(location, '0-1');
  const failing = { '*-storage-detaching': '! flag broken' };
  await host.deploy(
    writeCharm('one', { data: optional('/var/lib/app'), temp: optional('/var/lib/temp') }, failing),
    'data=1',
  );
  await host.deploy(writeCharm('two', { data: optional('/var/lib/other') }));
  await wisp.ok('add-storage one/0 temp=rootfs');
  await host.untilStorage('temp/1', 'attached');
  await host.sh('echo mine >/var/lib/app/file');
  await eventually(async () =>
    expect((await wisp.ok('debug-log --no-tail --replay')).stdout).toContain(
      'storage data/0 hides the files that were in /var/lib/app',
    ),
  );

  await wisp.ok('detach-storage data/0');
  await host.untilStorage('data/0', 'detached');
  expect([await host.mounts(), await host.sh('ls /var/lib/app')]).toEqual([['/var/lib/temp'], 'before']);
  await wisp.ok('attach-storage two/0 data/0');
  await host.untilStorage('data/0', 'attached');
  expect(await host.sh('cat /var/lib/other/file')).toBe('mine');

  const { location: volume } = (await wisp.json('storage')).storage['data/0'];
  const rootfs = `${host.directory}/storage/temp-1`;
  await host.sh(
    `for path in ${volume} ${rootfs} /var/lib/temp /var/lib/juju/agents/unit-two-0/charm; do mkdir -p $path/in; mount --bind /var/lib/theirs $path/in; done`,
  );
  charms.raise('broken');
  await wisp.ok('remove-storage temp/1 --force --no-wait --until-gone');
  await eventually(() => expect(existsSync(host.path(rootfs))).toBe(false));
  await host.stopAgent();
  await wisp.ok('remove-unit two/0 --force --no-wait -y --until-gone');
  await host.startAgent();
  await eventually(async () =>
    expect([await host.mounts(), host.fstab()]).toEqual([[`${volume}/in`], FSTAB]),
  );
  expect(await host.sh(`cat ${volume}/file`)).toBe('mine');
  await wisp.ok('remove-storage data/0 --until-gone');
  expect([await host.mounts(), await host.sh('cat /var/lib/theirs/file')]).toEqual([[], 'precious']);
  charms.lower('broken');
  await wisp.ok(`destroy-model ${host.model} -y --fail-on-leftovers`);
  expect(await host.files()).toEqual(host.pristine);
});

test('what a host cannot mount is an error that says why, runs no hook, and holds up no removal', async () => {
  const host = await enrolled({
    prepare: 'ln -s ../../etc /var/lib/link; echo "/dev/sdz /var/lib/taken ext4 noauto 0 0" >>/etc/fstab',
  });
  await host.deploy(writeCharm('osd', { disk: { type: 'block' } }));
  await host.deploy(writeCharm('linked', { data: at('/var/lib/link') }), 'data=rootfs');
  await host.deploy(writeCharm('rival', { data: at('/var/lib/taken') }), 'data=tmpfs');
  expect(await host.untilStorage('disk/0', 'error')).toMatch(
    /^cannot attach storage disk\/0: this machine has no free loop device/,
  );
  expect(await host.untilStorage('data/1', 'error')).toMatch(
    /: that leads to \/etc, which belongs to the system$/,
  );
  expect(await host.untilStorage('data/2', 'error')).toMatch(
    /: \/etc\/fstab already mounts \/dev\/sdz there$/,
  );
  expect(['osd/0', 'linked/0', 'rival/0'].map((unit) => charms.trace(unit))).toEqual(['', '', '']);
  await wisp.ok(`destroy-model ${host.model} -y --fail-on-leftovers`);
  expect(await host.files()).toEqual(host.pristine);
});

test('a kept instance keeps its mounts, and release-host takes them away but keeps the volumes', async () => {
  const stores = (name) => ({ data: at(`/var/lib/${name}/data`), temp: at(`/var/lib/${name}/temp`) });
  const kept = await enrolled();
  await kept.deploy(writeCharm('kept', stores('kept')), 'temp=rootfs');
  await wisp.untilActive(kept.model);
  await kept.sh('echo mine | tee /var/lib/kept/data/file /var/lib/kept/temp/file');
  const fstab = kept.fstab();
  await kept.stopAgent();
  await wisp.ok('remove-machine 0 --force --no-wait --keep-instance -y');
  await wisp.untilStatus(kept.model, ({ applications }) => applications.kept.units === undefined);
  await kept.startAgent();
  await eventually(() => expect(existsSync(kept.path('/var/lib/wisp/owner'))).toBe(false));
  expect([await kept.sh('cat /var/lib/kept/*/file'), kept.fstab()]).toEqual(['mine\nmine', fstab]);

  const freed = await enrolled();
  await freed.deploy(writeCharm('freed', stores('freed')), 'temp=rootfs');
  await wisp.untilActive(freed.model);
  await freed.sh('echo mine >/var/lib/freed/data/file');
  expect(await freed.wisp('release-host -y --force')).toMatchObject({ code: 0 });
  expect([await freed.mounts(), freed.fstab(), existsSync(freed.path('/var/lib/freed'))]).toEqual([
    [],
    FSTAB,
    false,
  ]);
  expect(await freed.sh('cat /var/lib/wisp/storage/*/file')).toBe('mine');
});

test('a host whose root may not mount has plain directories', async () => {
  const host = await startHost({
    shared: [charms.shared],
    wrapper: ['setpriv', '--bounding-set=-sys_admin', '--inh-caps=-sys_admin'],
  });
  onTestFinished(() => host.stop());
  await wisp.ok('add-model plain --config node-download-url=http://127.0.0.1:0');
  await wisp.ok('add-machine ssh:box', host.client);
  const charm = charms.write('plain', {
    metadata: { storage: { data: at('/var/lib/app') } },
    hooks: { '*-attached': 'echo mine >"$(storage-get location)/file"', start: 'status-set active' },
  });
  expect((await wisp.run(['deploy', charm, '--to', '0', '--storage', 'data=tmpfs'])).stderr).toContain(
    'its agent cannot mount',
  );
  await wisp.ok(['deploy', charm, '--to', '0']);
  const { location } = (await wisp.untilActive('plain')).storage.storage['data/0'];
  expect(readFileSync(host.path(`${location}/file`), 'utf8')).toBe('mine\n');
});

import { afterEach, expect, test } from 'vitest';
import { eventually, newCli } from '../../support/cli.ts';
import type { World } from './world.ts';

export function describeTeardown(world: World): void {
  afterEach(() => world.deleteUntagged());

  const leftovers = async () => (await world.wisp.ok('leftovers')).stdout;
  const expectAll = (read, texts) =>
    eventually(async () => {
      const output = await read();
      for (const text of texts) expect(output).toContain(text);
    });
  const expectBlockers = (...texts) => expectAll(async () => (await world.wisp.run('why')).output, texts);
  const force = (model) =>
    world.wisp.run(`destroy-model ${model.name} --no-prompt --force --timeout 0 --fail-on-leftovers`);
  const untilCleared = () =>
    eventually(
      async () => expect((await world.wisp.client.call('listLeftovers', {})).items).toEqual([]),
      120_000,
    );

  test('names a protected container, a frozen one, a copy and a volume in use, which force leaves as leftovers', async () => {
    const { bed, wisp } = world;
    const model = await world.addModel();
    const [guarded, frozen, copied] = [0, 1, 2].map(model.instance);
    await model.call('addMachines', { count: 2 });
    await wisp.ok(['deploy', world.charm('db', { metadata: { storage: { data: { type: 'filesystem' } } } })]);
    await Promise.all([model.untilActive(1), model.untilRunning(0), model.untilRunning(1)]);
    const volume = (await model.status()).storage.storage['data/0'].location.replace('default/', '');
    await bed.lxc('config', 'set', guarded, 'security.protection.delete=true');
    await bed.lxc('pause', frozen);
    await bed.lxc('copy', copied, 'backup');
    await bed.lxc('storage', 'volume', 'detach', 'default', volume, 'backup');
    await bed.lxc('init', '--empty', 'reader');
    await bed.lxc('storage', 'volume', 'attach', 'default', volume, 'reader', '/mnt');
    const causes = [
      `instance ${guarded} is protected; run "lxc config set ${guarded} security.protection.delete=false"`,
      `instance ${frozen} is frozen; run "lxc start ${frozen}"`,
      `instance backup is a copy or a new name of ${copied}`,
      `volume ${volume} is in use by instance reader`,
    ];

    await model.call('destroyModel', { storage: 'destroy' });
    await expectBlockers(...causes);
    expect((await force(model)).code).toBe(4);
    await expectAll(leftovers, [...causes, `profile ${model.profile} is in use by`]);
    expect(await bed.lxc('list', '--format=csv', '--columns=ns')).toBe(
      `backup,STOPPED\nreader,STOPPED\n${guarded},RUNNING\n${frozen},FROZEN`,
    );

    await bed.lxc('config', 'set', guarded, 'security.protection.delete=false');
    await bed.lxc('start', frozen);
    await bed.lxc('delete', 'backup');
    await bed.lxc('storage', 'volume', 'detach', 'default', volume, 'reader');
    await untilCleared();
    expect(await bed.query('/1.0/instances')).toEqual(['/1.0/instances/reader']);
  });

  test('names a failing hook and a unit in a frozen container, and ends by force', async () => {
    const { bed, wisp } = world;
    const model = await world.addModel(['automatically-retry-hooks=false']);
    const hooks = { 'db-relation-broken': 'echo "KeyError for $JUJU_REMOTE_APP"; exit 1' };
    await wisp.ok(['deploy', world.charm('web', { metadata: { requires: { db: 'kv' } }, hooks })]);
    await wisp.ok(['deploy', world.charm('store', { metadata: { provides: { db: 'kv' } } })]);
    await wisp.ok('integrate web store');
    await model.untilActive(2);
    await eventually(() => bed.shell(model.instance(0), 'grep db-relation-changed /var/log/hooks-web'));
    await bed.lxc('pause', model.instance(1));

    await model.call('destroyModel');
    await expectBlockers(
      'unit web/0: hook "db-relation-broken',
      'KeyError for store',
      'unit store/0: the agent of machine 1 is lost',
      `Start instance ${model.instance(1)} if it is stopped or frozen`,
      `lxc start ${model.instance(1)}`,
    );
    expect((await force(model)).code).toBe(4);
    await expectAll(leftovers, [`instance ${model.instance(1)} is frozen`]);
    await bed.lxc('start', model.instance(1));
    await untilCleared();
  });

  test('takes nothing for gone while the daemon is down', async () => {
    const { bed } = world;
    const model = await world.addModel();
    await model.call('addMachines');
    await model.untilRunning(0);
    const cause = 'LXD at /var/lib/lxd/unix.socket is unreachable';
    await bed.stopDaemon();
    try {
      await model.call('destroyModel');
      await expectBlockers(cause, '[cloud-error]');
      expect((await force(model)).code).toBe(4);
      await expectAll(leftovers, [cause, model.instance(0), model.profile]);
    } finally {
      await bed.startDaemon();
    }
    await untilCleared();
  });

  test("leaves a kept instance running, with its profile's settings and nothing of the model's", async () => {
    const { bed, wisp } = world;
    const model = await world.addModel();
    await model.call('addMachines');
    await model.untilRunning(0);
    await wisp.ok('remove-machine 0 --keep-instance --no-prompt --until-gone');
    await wisp.ok(`destroy-model ${model.name} --no-prompt --fail-on-leftovers`);
    const kept = await bed.query(`/1.0/instances/${model.instance(0)}`);
    expect(kept).toMatchObject({
      status: 'Running',
      profiles: ['default'],
      config: { 'security.nesting': 'true' },
    });
    expect(Object.keys(kept.expanded_config).filter((key) => key.startsWith('user.'))).toEqual([
      'user.user-data',
    ]);
  });

  test('is what destroy-controller does, and what kill-controller will not skip unasked', async ({
    onTestFinished,
  }) => {
    const wisp = await newCli();
    onTestFinished(() => wisp.stop());
    wisp.launcher = world.bed.launcher;
    for (const command of ['bootstrap localhost other', 'add-model shop', 'add-machine'])
      await wisp.ok(command);
    const instance = await eventually(
      async () => /^wisp-.*/.exec((await wisp.json('status')).machines[0]['instance-id'])[0],
    );

    const { code, stderr } = await wisp.run('kill-controller other --no-prompt');
    expect([code, stderr]).toEqual([
      1,
      expect.stringContaining(`machine ${instance} of model shop, in cloud localhost`),
    ]);
    await wisp.ok('destroy-controller other --no-prompt --destroy-all-models');
    expect(await world.tagged()).toEqual([]);
  });
}

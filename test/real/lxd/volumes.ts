import { afterEach, expect, test } from 'vitest';
import { eventually } from '../../support/cli.ts';
import type { World } from './world.ts';

export function describeVolumes(world: World): void {
  afterEach(() => world.deleteUntagged());

  test('moves with its data to the next unit, at any location, in a pool that is made and removed for it', async () => {
    const { bed, wisp } = world;
    const model = await world.addModel();
    const storage = { data: { type: 'filesystem', location: '/srv/odd name' } };
    const hooks = { install: 'mountpoint "/srv/odd name" && echo "$JUJU_UNIT_NAME" >>"/srv/odd name/units"' };
    expect((await wisp.run('create-storage-pool bad lxd source=/etc')).stderr).toContain(
      'no attribute "source"',
    );
    await wisp.ok('create-storage-pool fast lxd driver=dir lxd-pool=made');
    await wisp.ok([
      'deploy',
      world.charm('db', { metadata: { storage }, hooks }),
      '--storage',
      'data=fast,1G',
    ]);
    await model.untilActive(1);
    expect((await model.status()).storage.storage['data/0'].location).toMatch(/^made\/wisp-/);

    await wisp.ok('remove-unit db/0 --no-prompt --until-gone');
    await wisp.ok('add-unit db --attach-storage data/0');
    await model.untilActive(1);
    expect(await bed.shell(model.instance(1), 'cat "/srv/odd name/units"')).toBe('db/0\ndb/1');

    await wisp.ok(`destroy-model ${model.name} --no-prompt --destroy-storage`);
    expect(await bed.query('/1.0/storage-pools')).toEqual(['/1.0/storage-pools/default']);
  });

  test('in rootfs or tmpfs is mounted by systemd before services start, with no agent', async () => {
    const { bed, wisp } = world;
    const model = await world.addModel();
    const shell = (script) => bed.shell(model.instance(0), script);
    const at = (location) => ({ type: 'filesystem', location, multiple: { range: '0-1' } });
    const service = [
      '[Service]',
      'ExecStart=sh -c "exec >/run/seen; cat /srv/my*/file; findmnt -no FSTYPE /srv/cache"',
      '[Install]',
      'WantedBy=multi-user.target',
    ];
    const charm = world.charm('db', {
      metadata: { storage: { data: at('/srv/my data'), cache: at('/srv/cache') } },
      files: { 'db.service': service.join('\n') },
      hooks: {
        install: 'echo kept >"/srv/my data/file"; cp db.service /etc/systemd/system; systemctl enable db',
      },
    });
    await wisp.ok(['deploy', charm, '--storage', 'data=rootfs', '--storage', 'cache=tmpfs,8M']);
    await model.untilActive(1);

    await shell('systemctl disable wisp-agent');
    await bed.lxc('restart', model.instance(0));
    await eventually(async () => expect(await shell('cat /run/seen')).toBe('kept\ntmpfs'));

    await shell('systemctl start wisp-agent');
    await wisp.ok('remove-storage data/0 cache/1 --force --no-wait --until-gone');
    await eventually(async () =>
      expect(await shell('ls /srv; cat /etc/fstab /proc/mounts | grep /srv || true')).toBe(''),
    );
  });

  test.each([
    [{ driver: 'unheard' }, 'LXD cannot make pool wisp-unheard'],
    [{ driver: 'zfs', 'lxd-pool': 'default' }, "LXD's pool default has the driver dir, and not zfs"],
  ])('is refused in a pool with %j', async (attributes, cause) => {
    const spec = world.spec({ kind: 'volume', zone: 'lxd-host', attributes });
    await expect(world.connect().create(spec)).rejects.toMatchObject({
      name: 'ProvisioningError',
      message: expect.stringContaining(cause),
    });
    await world.connect().delete(spec);
    expect(await world.bed.query('/1.0/storage-pools')).toEqual(['/1.0/storage-pools/default']);
  });

  test('is attached and detached beside others at the same moment, and none is lost', async () => {
    const cloud = world.connect();
    const machine = world.spec();
    const { instanceId, zone } = await cloud.create(machine);
    const volumes = [0, 1, 2, 3, 4, 5].map(() => world.spec({ kind: 'volume', zone }));
    await Promise.all(volumes.map((volume) => cloud.create(volume)));
    const mounted = async () => {
      const { devices } = await world.bed.query(`/1.0/instances/${instanceId}`);
      const live = await world.bed.shell(
        instanceId,
        'grep -o " /srv/v[0-9]" /proc/mounts | tr -d " " | sort',
      );
      return [
        Object.values(devices)
          .map(({ path }) => path)
          .sort()
          .join('\n'),
        live,
      ];
    };

    await Promise.all(volumes.map((volume, index) => cloud.attach(volume, machine, `/srv/v${index}`)));
    expect(await mounted()).toEqual(Array(2).fill(volumes.map((_, index) => `/srv/v${index}`).join('\n')));
    await Promise.all(volumes.slice(1).map((volume) => cloud.detach(volume)));
    expect(await mounted()).toEqual(['/srv/v0', '/srv/v0']);
    for (const each of [...volumes, machine]) await cloud.delete(each);
  });
}

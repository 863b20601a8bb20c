import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { eventually } from '../../support/cli.ts';
import { ARCHITECTURE, IMAGE } from './bed.ts';
import type { World } from './world.ts';

export function describeLaunches(world: World): void {
  afterEach(() => world.deleteUntagged());

  test("follows its constraints, in the model's project", async () => {
    const { bed, wisp } = world;
    const refusal = async () => (await wisp.run('add-model nowhere --config project=team')).stderr;
    expect(await refusal()).toContain('LXD has no project team');
    await bed.lxc('project', 'create', 'team', '--config', 'features.images=false');
    expect(await refusal()).toContain("the default profile of LXD's project team has no root disk");
    await bed.run(['sh', '-c', 'lxc profile show default | lxc profile edit default --project team']);
    await bed.lxc('storage', 'create', 'roots', 'dir');

    const model = await world.addModel(['project=team']);
    const constraints = `image-id=${IMAGE} cores=1 mem=512M root-disk=2G root-disk-source=roots zones=lxd-host virt-type=container arch=${ARCHITECTURE}`;
    const added = await wisp.ok(['add-machine', '--base', 'debian@12', '--constraints', constraints]);
    expect(added.stderr).not.toContain('WARNING');
    await wisp.ok('add-machine --constraints instance-type=c1-m1');
    await Promise.all([model.untilRunning(0), model.untilRunning(1)]);

    const [first, second] = await Promise.all(
      [0, 1].map((id) => bed.query(`/1.0/instances/${model.instance(id)}?project=team`)),
    );
    expect(first).toMatchObject({
      profiles: ['default', model.profile],
      expanded_config: {
        'limits.cpu': '1',
        'limits.memory': '512MiB',
        'boot.autostart': 'true',
        'user.wisp-model': model.uuid,
      },
      devices: { root: { type: 'disk', path: '/', pool: 'roots', size: '2048MiB' } },
    });
    expect(second.config).toMatchObject({
      'limits.cpu': '1',
      'limits.memory': expect.stringMatching(/^1024Mi?B$/),
    });
    expect(await model.machine(0)).toMatchObject({
      'instance-id': model.instance(0),
      'dns-name': expect.stringMatching(/^10\.79\.0\./),
      hardware: `arch=${ARCHITECTURE} cores=1 mem=512M virt-type=container availability-zone=lxd-host`,
    });
    expect((await wisp.run('model-config project=default')).stderr).toContain('the model is in project team');

    await wisp.ok(`destroy-model ${model.name} --no-prompt`);
    // LXD deletes only what is empty.
    await bed.lxc('project', 'delete', 'team');
    await bed.lxc('storage', 'delete', 'roots');
  });

  test('is refused with its cause, and makes nothing', async () => {
    const model = await world.addModel();
    const causes = {
      'image-id=missing': 'has no image with the alias or fingerprint missing',
      'zones=elsewhere': "LXD's only zone is lxd-host, and not elsewhere",
      'virt-type=kvm': 'LXD has only container and virtual-machine',
      [`virt-type=virtual-machine image-id=${IMAGE}`]: 'match instance type "virtual-machine"',
      'arch=s390x': `LXD's host is ${ARCHITECTURE}, and not s390x`,
      'instance-type=huge': "instance type doesn't exist: huge",
    };
    for (const constraints of Object.keys(causes)) await model.call('addMachines', { constraints });
    for (const [id, cause] of Object.values(causes).entries()) await model.untilRefused(id, cause);
    expect(await world.tagged()).toEqual([model.profile]);
  });

  test('is not finished without an address, and in the end says so', async () => {
    const content = { description: '', config: {}, devices: { eth0: { type: 'none' } } };
    const spec = world.spec({ profiles: [{ application: 'offline', content }] });
    const create = () => world.connect({ patience: 500 }).create(spec);
    onTestFinished(() => world.connect().delete(spec));
    await eventually(async () => {
      await expect(create()).rejects.toMatchObject({ name: 'NotReady' });
      expect(await world.bed.lxc('list', '--format=csv', '--columns=s')).toBe('RUNNING');
    });

    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 61_000);
    await expect(create().finally(() => clock.mockRestore())).rejects.toThrow('has no address after 1m');
  });

  test("does not adopt or touch another's instance of its name", async () => {
    const { bed, wisp } = world;
    const model = await world.addModel();
    await bed.lxc('init', '--empty', model.instance(0));
    const look = () => bed.query(`/1.0/instances/${model.instance(0)}`);
    const before = await look();
    await model.call('addMachines');
    await model.untilRefused(0, `LXD already has instance ${model.instance(0)}, which is not tagged`);
    await wisp.ok(`destroy-model ${model.name} --no-prompt`);
    expect(await look()).toEqual(before);
  });

  test("does not adopt or touch another's profile or volume of its name", async () => {
    const { bed } = world;
    const cloud = world.connect();
    const modelUuid = '00000000-0000-0000-0000-000000abcdef';
    await bed.lxc('profile', 'create', 'wisp-abcdef-model-shop');
    await bed.lxc('storage', 'volume', 'create', 'default', 'wisp-abcdef-volume-v');
    const look = () =>
      Promise.all(
        ['profiles', 'storage-pools/default/volumes/custom'].map((kind) =>
          bed.query(`/1.0/${kind}?recursion=1`),
        ),
      );
    const before = await look();
    for (const spec of [
      { kind: 'profile', modelName: 'shop' },
      { kind: 'volume', zone: 'lxd-host' },
    ]) {
      Object.assign(spec, { id: 'v', modelUuid });
      await expect(cloud.create(spec)).rejects.toMatchObject({
        name: 'ProvisioningError',
        message: expect.stringContaining('not tagged'),
      });
      await cloud.release(spec);
      await cloud.delete(spec);
      expect(await cloud.observe(spec)).toBeUndefined();
    }
    expect(await look()).toEqual(before);
  });

  test("acts on cloudinit-userdata and the model's apt settings", async () => {
    const { bed } = world;
    const userData = [
      'packages: [tinyproxy]',
      'preruncmd: ["ls /var/lib/wisp/machines >/root/before || true"]',
      'postruncmd: ["systemctl is-active wisp-agent >/root/after"]',
    ].join('\n');
    const model = await world.addModel([
      `cloudinit-userdata=${userData}`,
      'apt-mirror=http://mirror.test/site',
      'apt-http-proxy=http://10.79.0.1:80',
    ]);
    await model.call('setModelConfig', { reset: ['enable-os-refresh-update', 'enable-os-upgrade'] });
    await model.call('addMachines');
    await model.untilRunning(0);
    const shell = (script) => bed.shell(model.instance(0), script);
    await eventually(async () => expect(await shell('cloud-init status')).toBe('status: done'));

    expect(await shell('systemctl is-active tinyproxy; cat /root/before /root/after')).toBe('active\nactive');
    // Only a proxy is asked for a whole URL, and nothing else knows the mirror's name.
    expect(await bed.aptLog()).toContain('http://mirror.test/site/pool/tinyproxy.deb');
    expect(await shell('grep -c "dist-upgrade" /var/log/cloud-init.log')).toMatch(/^[1-9]/);
  });
}

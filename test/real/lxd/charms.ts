import { readFile } from 'node:fs/promises';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '../../support/cli.ts';
import { IMAGE } from './bed.ts';
import type { World } from './world.ts';

const PROXY = {
  metadata: {
    provides: { proxy: 'http' },
    storage: { cache: { type: 'filesystem', location: '/srv/cache' } },
  },
  hooks: {
    // The charm, and not systemd, starts the service, so only `start` brings it back after a reboot.
    install: `mountpoint /srv/cache && echo kept >/srv/cache/data
      apt-get update && apt-get install --yes tinyproxy && systemctl disable --now tinyproxy`,
    start: 'mountpoint /srv/cache && systemctl start tinyproxy',
    'config-changed': `unit-get private-address >/root/address
      if [ "$(config-get reboot)" = yes ] && mkdir /root/rebooted; then juju-reboot; fi`,
    stop: 'systemctl stop tinyproxy && echo stopped >>/srv/cache/data',
  },
  options: { reboot: { type: 'string' } },
};
const CLIENT = {
  metadata: { requires: { proxy: 'http' } },
  hooks: {
    'proxy-relation-changed': '[ -z "$JUJU_REMOTE_UNIT" ] || relation-get ingress-address >/root/proxy',
  },
};
/** It is outside the bridge's range for DHCP. */
const NEW_ADDRESS = '10.79.0.2';

export function describeCharms(world: World): void {
  test('installs a package, serves, keeps storage, reboots, moves and is removed', async () => {
    const { bed, wisp } = world;
    const model = await world.addModel();
    const [proxy, client] = [0, 1].map((id) => (script) => bed.shell(model.instance(id), script));
    const answer = () => proxy('curl --silent --head http://127.0.0.1:8888');
    await wisp.ok(['deploy', world.charm('proxy', PROXY)]);
    await wisp.ok(['deploy', world.charm('client', CLIENT)]);
    await wisp.ok('integrate proxy client');
    await model.untilActive(2);
    expect(await answer()).toContain('Server: tinyproxy');
    const { location } = (await model.status()).storage.storage['cache/0'];
    const onHost = () =>
      readFile(
        `${bed.directory}/var/lib/lxd/storage-pools/default/custom/${location.replace('/', '_')}/data`,
        'utf8',
      );
    expect(await onHost()).toBe('kept\n');

    expect((await wisp.ok('ssh proxy/0 sudo hostname')).stdout).toBe(`${model.instance(0)}\n`);
    await wisp.ok(['scp', await world.file('note', 'copied'), 'client/0:']);
    expect(await client('cat /home/ubuntu/note')).toBe('copied');

    await proxy('touch /run/first-boot');
    await wisp.ok('config proxy reboot=yes');
    await eventually(async () =>
      expect(await proxy('test ! -e /run/first-boot; grep -c ^start /var/log/hooks-proxy')).toBe('2'),
    );
    await eventually(async () => expect(await answer()).toContain('Server: tinyproxy'));
    expect(await proxy('cat /srv/cache/data')).toBe('kept');

    const before = (await model.machine(0))['dns-name'];
    expect(await client('cat /root/proxy')).toBe(before);
    await bed.lxc('stop', model.instance(0));
    await bed.lxc('config', 'device', 'override', model.instance(0), 'eth0', `ipv4.address=${NEW_ADDRESS}`);
    await bed.lxc('start', model.instance(0));
    await eventually(async () => {
      expect((await model.unit('proxy/0'))['public-address']).toBe(NEW_ADDRESS);
      expect([await proxy('cat /root/address'), await client('cat /root/proxy')]).toEqual([
        NEW_ADDRESS,
        NEW_ADDRESS,
      ]);
    });
    expect((await wisp.ok('ssh 0 hostname')).stdout).toBe(`${model.instance(0)}\n`);

    await wisp.ok(`destroy-model ${model.name} --no-prompt --release-storage --fail-on-leftovers`);
    expect([await world.tagged(), await bed.query('/1.0/instances'), await onHost()]).toEqual([
      [],
      [],
      'kept\nstopped\n',
    ]);
    await world.deleteUntagged();
  });

  test('survives a bootstrap that is run on its own machine, against a running systemd', async () => {
    const { bed, wisp } = world;
    const model = await world.addModel();
    await wisp.ok(['deploy', world.charm('app')]);
    await model.untilActive(1);
    const shell = (script) => bed.shell(model.instance(0), script);
    await bed.run([
      'sh',
      '-c',
      `tar --create dist package.json | lxc exec ${model.instance(0)} -- tar --extract --no-same-owner --directory /opt`,
    ]);
    const agent = () =>
      shell(`systemctl show wisp-agent --property MainPID,InvocationID,ActiveState,UnitFileState
        sha256sum /etc/systemd/system/wisp-agent.service /var/lib/wisp/owner /var/lib/wisp/machines/*/agent.*js*`);
    const before = await agent();
    expect(before).toContain('ActiveState=active');

    for (const host of ['127.0.0.1', '127.0.0.1', 'localhost']) {
      const output = await shell(
        `node /opt/dist/wisp.js bootstrap manual/${host} second 2>&1 || echo "exit $?"`,
      );
      expect(output).toMatch(
        new RegExp(`is already provisioned.*machine 0 of model ${model.uuid}.*exit 1$`, 's'),
      );
    }
    expect(await agent()).toBe(before);
    expect((await wisp.ok('exec --unit app/0 echo alive')).stdout).toContain('alive');
  });

  test('runs on an enrolled host, which is refused while its systemd runs an agent of Juju or Wisp', async () => {
    const { bed, wisp } = world;
    const model = await world.addModel();
    const key = await bed.run([
      'sh',
      '-c',
      `mkdir ~/.ssh && cd ~/.ssh && echo StrictHostKeyChecking accept-new >config && ssh-keygen -q -t ed25519 -N '' -f id_ed25519 && cat id_ed25519.pub`,
    ]);
    await bed.lxc(
      'launch',
      IMAGE,
      'host',
      '--config',
      `user.user-data=#cloud-config\nssh_authorized_keys: [${key}]`,
    );
    onTestFinished(() => bed.run(['sh', '-c', 'rm -r ~/.ssh; lxc delete --force host']));
    const shell = (script) => bed.shell('host', script);
    await eventually(async () => expect(await shell('cloud-init status')).toBe('status: done'));
    const login = `ubuntu@${await shell('hostname -I')}`;
    const expectRefused = async (service, owner) => {
      const look = () => shell(`systemctl show ${service} --property MainPID,InvocationID,ActiveState`);
      const before = await look();
      for (const command of [`bootstrap manual/${login} second`, `add-machine ssh:${login}`]) {
        const { code, stderr } = await wisp.run(command);
        expect([code, stderr]).toEqual([1, expect.stringMatching(`is already provisioned[^]*${owner}`)]);
      }
      expect([before, await look()]).toEqual([expect.stringContaining('ActiveState=active'), before]);
    };

    await shell(
      `printf '[Service]\\nExecStart=/bin/sleep infinity\\n' >/etc/systemd/system/jujud-machine-3.service; systemctl start jujud-machine-3`,
    );
    await expectRefused('jujud-machine-3', 'Juju: the service');
    await shell('systemctl stop jujud-machine-3; rm /etc/systemd/system/jujud-*; test ! -e /var/lib/wisp');

    await wisp.ok(`add-machine ssh:${login}`);
    const [id] = Object.keys((await model.status()).machines);
    await wisp.ok(['deploy', world.charm('app'), '--to', id]);
    await model.untilActive(1);
    await expectRefused('wisp-agent', `machine ${id} of model "${model.name}"`);
    await bed.lxc('restart', 'host');
    await eventually(async () => expect(await shell('grep -c ^start /var/log/hooks-app')).toBe('2'));

    await wisp.ok(`destroy-model ${model.name} --no-prompt --fail-on-leftovers`);
    await eventually(() =>
      shell(
        'test ! -e /var/lib/wisp/owner; test ! -e /etc/systemd/system/wisp-agent.service; test "$(systemctl is-active wisp-agent)" = inactive',
      ),
    );
  });
}

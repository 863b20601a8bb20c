// A model's settings for new machines, as real cloud-init acts on them.

import { expect, onTestFinished, test } from 'vitest';
import { startProxy } from '../../support/proxy.ts';
import { SSH_KEY } from '../ec2/world.ts';
import { BRIDGE_ADDRESS } from './bed.ts';
import type { World } from './world.ts';

const UPDATING = ['enable-os-refresh-update=true', 'enable-os-upgrade=true'];

export function describeSite(world: World): void {
  async function boot(settings: string[]) {
    const model = await world.addModel(settings);
    await world.wisp.ok(['deploy', world.charm('app', { hooks: { install: 'env >/var/log/hook-env' } })]);
    await model.untilActive(1);
    const sh = (script) => world.bed.shell(model.instance(0), script);
    await sh('cloud-init status --wait || true');
    return { ...model, sh };
  }

  test('has its proxy, mirror, packages, commands and user', async () => {
    // The repository also answers as a proxy, and only so can the mirror's name be reached.
    const proxy = `http://${BRIDGE_ADDRESS}:80`;
    const { sh, machine } = await boot([
      ...UPDATING,
      'default-base=ubuntu@22.04',
      `http-proxy=${proxy}`,
      'apt-mirror=http://mirror.test/site',
      `snap-http-proxy=${proxy}`,
      'snap-store-proxy-url=http://store.test/',
      `authorized-keys=${SSH_KEY}`,
      `cloudinit-userdata=
user: {name: debian}
packages: [tinyproxy-bin]
write_files:
  - path: /usr/local/bin/snap
    permissions: '0755'
    content: |
      #!/bin/sh
      echo "snap $*" >>/var/log/order
preruncmd:
  - set -x
  - [sh, -c, 'test -e /var/lib/wisp || echo before >>/var/log/order']
postruncmd:
  - systemctl is-active wisp-agent >>/var/log/order`,
    ]);
    expect(await sh('cloud-init status; cloud-init schema --system')).toMatch(
      /^status: done\nValid cloud-config/,
    );
    expect((await machine(0)).base).toEqual({ name: 'ubuntu', channel: '22.04' });

    expect(await world.bed.aptLog()).toContain('http://mirror.test/site/pool/tinyproxy-bin.deb\n');
    expect(await sh('cat /var/log/cloud-init.log')).toContain("'dist-upgrade'");
    // The store has no assertions to give, and the agent is installed all the same.
    expect(await world.bed.aptLog()).toContain('http://store.test/v2/auth/store/assertions\n');
    expect((await sh('cat /var/log/order')).split('\n')).toEqual([
      'before',
      'snap wait system seed.loaded',
      `snap set system proxy.http=${proxy}`,
      'active',
    ]);
    expect(await sh('cat /var/log/cloud-init-output.log')).not.toContain('"token"');

    expect(await sh('cat /var/log/hook-env')).toContain(`http_proxy=${proxy}`);
    expect(
      await sh(`su - ubuntu -c 'echo $HTTP_PROXY; grep " me$" .ssh/authorized_keys; sudo -n id -u'`),
    ).toBe(`${proxy}\n${SSH_KEY}\n0`);

    // cloud-init runs `bootcmd` again at each boot.
    await sh('echo "# Mine" >/etc/juju-proxy.conf; cloud-init single --name bootcmd');
    expect(await sh('cat /etc/juju-proxy.conf')).toBe('# Mine');
  });

  test('gets its agent though its update fails and only the proxy leads to the controller', async () => {
    const proxy = await startProxy(world.wisp.scratch, world.bed.launcher, BRIDGE_ADDRESS);
    onTestFinished(proxy.stop);
    const [{ local }] = await world.wisp.records();
    const controller = new URL(local.tls.apiUrl);
    const { sh } = await boot([
      ...UPDATING,
      `apt-mirror=http://${BRIDGE_ADDRESS}:9/debian`,
      `juju-https-proxy=${proxy.url}`,
      `cloudinit-userdata={packages: [tinyproxy], preruncmd: [ip rule add dport ${controller.port} prohibit, no-such-command]}`,
    ]);
    expect(await sh('cloud-init status || true')).toBe('status: error');
    expect(proxy.requests()).toContain(`CONNECT ${controller.host}`);
    expect(await sh('cat /var/lib/wisp/machines/*/agent.log')).toBe('ready');
  });
}

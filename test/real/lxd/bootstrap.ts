import { expect, test } from 'vitest';
import { newCli } from '../../support/cli.ts';
import { BRIDGE_ADDRESS, startBed } from './bed.ts';
import type { World } from './world.ts';

const WITHOUT_ROOTS_ACCESS = ['setpriv', '--bounding-set=-dac_override,-dac_read_search'];

export function describeBootstrap(world: World): void {
  test('says what is wrong with LXD, and leaves no controller', async ({ onTestFinished }) => {
    const [bed, wisp] = await Promise.all([startBed({ initialised: false }), newCli()]);
    onTestFinished(() => wisp.stop().finally(() => bed.stop()));
    const refusal = async (...before) => {
      wisp.launcher = [...bed.launcher, ...before];
      const { code, stderr } = await wisp.run('bootstrap lxd dev');
      expect(code).toBe(1);
      return stderr;
    };

    expect(await refusal()).toMatch(
      /LXD is not initialised: its default profile has no disk.*lxd init --auto/s,
    );
    await bed.lxc('storage', 'create', 'default', 'dir');
    await bed.lxc('profile', 'device', 'add', 'default', 'root', 'disk', 'path=/', 'pool=default');
    await bed.lxc('profile', 'device', 'add', 'default', 'eth0', 'nic', 'nictype=p2p');
    expect(await refusal()).toMatch(/no address on a bridge.*--listen/s);
    await bed.run(['chmod', '0', '/var/lib/lxd/unix.socket']);
    expect(await refusal(...WITHOUT_ROOTS_ACCESS)).toContain(
      "you may not use LXD's socket, /var/lib/lxd/unix.socket",
    );
    await bed.stopDaemon();
    expect(await refusal()).toContain('LXD is not installed or not running');
    expect(await wisp.records()).toEqual([]);
  });

  test("makes LXD the default cloud, on the bridge's address, also after a restart", async () => {
    const { wisp } = world;
    await wisp.ok('stop-controller dev');
    expect((await wisp.ok('start-controller dev')).stdout).toContain(
      `for other hosts at https://${BRIDGE_ADDRESS}:`,
    );
    expect(Object.entries(await wisp.json('clouds'))[0]).toEqual([
      'localhost',
      { defined: 'built-in', type: 'lxd', regions: { localhost: {} } },
    ]);
    const model = await world.addModel();
    expect((await model.status()).model).toMatchObject({ cloud: 'localhost', region: 'localhost' });
  });

  test("lets only the controller's admins add a model on the socket, and gives it to no added cloud", async () => {
    const { wisp } = world;
    const guest = await newCli();
    guest.launcher = wisp.launcher;
    const [registration] = /(?<=wisp register )\S+/.exec((await wisp.ok('add-user guest')).stdout);
    await guest.ok(['register', registration]);
    expect((await guest.run('add-model mine localhost')).stderr).toMatch(/controller admin/);
    await guest.stop();

    await expect(wisp.client.call('addCloud', { name: 'twin', type: 'lxd' })).rejects.toThrow(
      'needs an endpoint',
    );
    const endpoint = `https://${BRIDGE_ADDRESS}:9`;
    await expect(wisp.client.call('addCloud', { name: 'localhost', type: 'lxd', endpoint })).rejects.toThrow(
      'already exists',
    );
  });
}

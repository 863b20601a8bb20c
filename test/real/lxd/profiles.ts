import { expect, test } from 'vitest';
import { eventually } from '../../support/cli.ts';
import type { World } from './world.ts';

/** LXD shows an instance its own `user.*` keys, so a hook can record which profile it ran under. */
const RECORD = `echo "$hook $(curl --silent --fail --unix-socket /dev/lxd/sock "lxd/1.0/config/user.$(dirname "$JUJU_UNIT_NAME")")" >>/root/seen`;

export function describeProfiles(world: World): void {
  const charm = (name, profile, metadata = {}) =>
    world.charm(name, {
      metadata,
      hooks: { 'install|upgrade-charm': RECORD },
      files: { 'lxd-profile.yaml': profile },
    });
  const marked = (name, value, metadata = {}) => charm(name, `config: {user.${name}: ${value}}`, metadata);

  test('comes before install and before an upgrade, and goes with its last unit', async () => {
    const { bed, wisp } = world;
    const model = await world.addModel();
    const instance = model.instance(0);
    const seen = async () =>
      (await bed.shell(instance, 'cat /root/seen')).split('\n').map((line) => line.trim());
    const expectProfiles = (...applications) =>
      eventually(async () => {
        const ofCharms = applications.map((name) => expect.stringMatching(`^${instance}-${name}-\\w+$`));
        const { profiles } = await bed.query(`/1.0/instances/${instance}`);
        expect(profiles).toEqual(['default', model.profile, ...ofCharms]);
        expect((await world.tagged()).sort()).toEqual([instance, ...profiles.slice(1)].sort());
      });

    await wisp.ok(['deploy', marked('main', 'one')]);
    await model.untilActive(1);
    await wisp.ok(['deploy', marked('placed', 'two'), '-n', '2', '--to', '0,0']);
    await model.untilActive(3);
    const subordinate = {
      subordinate: true,
      requires: { host: { interface: 'juju-info', scope: 'container' } },
    };
    await wisp.ok(['deploy', marked('helper', 'three', subordinate)]);
    await wisp.ok('integrate helper main');
    await model.untilActive(4);
    await expectProfiles('main', 'placed', 'helper');
    expect(await seen()).toEqual(['install one', 'install two', 'install two', 'install three']);

    await wisp.ok(['refresh', 'main', '--path', charm('main', 'config: {security.nesting: maybe}')]);
    await model.untilRefused(0, "cannot apply its charms' LXD profiles");
    expect(await seen()).toHaveLength(4);
    await wisp.ok(['refresh', 'main', '--path', marked('main', 'four')]);
    await eventually(async () => expect((await seen()).slice(4)).toEqual(['upgrade-charm four']));
    await model.untilRunning(0);
    await wisp.ok(['refresh', 'helper', '--path', charm('helper', '', subordinate)]);
    await eventually(async () => expect((await seen()).slice(5)).toEqual(['upgrade-charm']));

    await wisp.ok('remove-unit placed/0 --no-prompt --until-gone');
    await expectProfiles('main', 'placed');
    await wisp.ok('remove-application placed --no-prompt --until-gone');
    await expectProfiles('main');
    await wisp.ok('remove-application main --no-prompt --until-gone');
    await eventually(async () => expect(await world.tagged()).toEqual([model.profile]));
  });

  test('needs --force as in Juju and trust for a device, and is there from the first boot', async () => {
    const { bed, wisp } = world;
    const model = await world.addModel();
    const profile =
      'config: {boot.stop.priority: 3, environment.GREETING: hello}\ndevices: {zero: {type: unix-char, source: /dev/zero, path: /dev/nought}}';
    const path = charm('app', profile);
    expect((await wisp.run(['deploy', path, '--trust'])).stderr).toMatch(
      /sets "boot.stop.priority".*Add --force/s,
    );
    expect((await wisp.run(['deploy', path, '--force'])).stderr).toMatch(
      /sets "environment.GREETING" and device "zero".*needs trust/s,
    );
    await wisp.ok(['deploy', path, '--force', '--trust']);
    await model.untilRunning(0);
    expect(
      await bed.shell(model.instance(0), 'test -c /dev/nought; grep --null-data ^GREETING /proc/1/environ'),
    ).toContain('GREETING=hello');
  });
}

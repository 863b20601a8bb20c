import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { writeYaml } from '../../../shared/contract/text/write-yaml.ts';
import { Charms } from '../../support/charms.ts';
import { startController } from '../../support/cli.ts';
import { bootInstance, newDisk } from '../../support/instance.ts';
import { NOTHING, SSH_KEY, type World } from './world.ts';

export function describeInstance(world: World): void {
  test('runs its user data, enrols, and hands a formatted volume on to the next, and a block store as it is', async () => {
    const [wisp, charms] = [await startController(), new Charms()];
    onTestFinished(async () => {
      await wisp.stop();
      charms.dispose();
    });
    const disk = newDisk(join(wisp.scratch, 'disk'));
    onTestFinished(() => void disk.dispose());
    const charm = charms.write('db', {
      metadata: { storage: { data: { type: 'filesystem', location: '/srv/data' } } },
      hooks: {
        'data-storage-attached': 'echo "$JUJU_UNIT_NAME" >>/srv/data/users\nnote users cat /srv/data/users',
        start: 'note mount findmnt -no SOURCE,FSTYPE "$(storage-get -s data/0 location)"\nstatus-set active',
      },
    });
    const { endpoint, credential } = world.ec2;
    const file = join(wisp.scratch, 'lab.yaml');
    writeFileSync(
      file,
      writeYaml({
        clouds: { lab: { type: 'ec2', endpoint } },
        credentials: { lab: { key: { 'auth-type': credential.authType, ...credential.attributes } } },
      }),
    );
    await wisp.ok(['add-cloud', 'lab', '-f', file]);
    await wisp.ok(['add-credential', 'lab', '-f', file]);
    // The instance has Node. If that went unnoticed, nothing would be asked of the real download site.
    const config = [`node-download-url=${wisp.url}/no-mirror`, `authorized-keys=${SSH_KEY}`];
    await wisp.ok(['add-model', 'm', 'lab/us-east-1', ...config.flatMap((each) => ['--config', each])]);

    async function boot(machine, id = 'data/0', { device } = disk) {
      const { machines, storage } = await wisp.untilStatus('m', (status) => {
        expect(status.machines[machine]['instance-id']).toMatch(/^i-/);
        expect(status.storage.storage[id].location).toMatch(/^vol-/);
      });
      const root = join(wisp.scratch, `instance-${machine}`);
      mkdirSync(root);
      const userData = await world.userData(machines[machine]['instance-id']);
      const instance = await bootInstance(root, userData, { device, shared: charms.shared });
      onTestFinished(instance.stop);
      expect(instance.output).toMatch(/^exit 0$/m);
      instance.plug(storage.storage[id].location);
      await wisp.untilActive('m', 1);
      return instance;
    }

    await wisp.ok(['deploy', charm, '--constraints', 'instance-type=t3.small']);
    const first = await boot('0');
    expect(charms.note('db/0', 'mount').split(/ +/)).toEqual([disk.device, 'ext4']);
    expect(first.read('etc/fstab')).toMatch(
      /^LABEL=.*\nUUID=\S+ \/srv\/data ext4 defaults,nofail,\S+ 0 2\n$/,
    );
    expect(first.read('home/ubuntu/.ssh/authorized_keys')).toContain(SSH_KEY);

    await wisp.ok('remove-unit db/0 -y --until-gone');
    expect(first.read('etc/fstab')).not.toContain('/srv/data');
    await wisp.ok('add-unit db --attach-storage data/0');
    await boot('1');
    expect(charms.note('db/1', 'users')).toBe('db/0\ndb/1');

    await wisp.ok('remove-application db -y --destroy-storage --until-gone');
    const raw = newDisk(join(wisp.scratch, 'raw'));
    onTestFinished(() => void raw.dispose());
    const noise = readFileSync(raw.device);
    const osd = charms.write('osd', {
      metadata: { storage: { raw: { type: 'block' } } },
      hooks: {
        '*-attached':
          'note given echo "$(storage-get kind)" "$JUJU_STORAGE_LOCATION" "$(realpath "$(storage-get location)")"',
        start: 'status-set active',
      },
    });
    await wisp.ok(['deploy', osd, '--constraints', 'instance-type=t3.small', '--storage', 'raw=ebs,10G']);
    const third = await boot('2', 'raw/1', raw);
    expect(charms.note('osd/0', 'given').split(' ')).toEqual([
      'block',
      expect.stringMatching(/^\/dev\/disk\/by-id\/nvme-/),
      raw.device,
    ]);
    expect([readFileSync(raw.device).equals(noise), third.read('etc/fstab').includes('UUID')]).toEqual([
      true,
      false,
    ]);

    const { uuid } = await wisp.client.call('showModel', { model: 'm' });
    await wisp.ok('destroy-model m -y --destroy-storage --fail-on-leftovers');
    expect(await world.tagged(uuid)).toEqual(NOTHING);
  });
}

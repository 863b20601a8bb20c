import { expect, test } from 'vitest';
import { charm } from '../../support/control-plane.ts';
import { refusal } from '../../support/ec2.ts';
import { SMALL, SSH_KEY, type World } from './world.ts';

export function describeFirewalls(world: World): void {
  const port = (protocol, from, to = from, endpoints = []) => ({ protocol, from, to, endpoints });
  const opening =
    (unit, ...ports) =>
    (name) => ({ outcome: 'succeeded', writes: { bags: [], ports: name === unit ? ports : undefined } });

  async function rulesOf(model, machine) {
    const GroupIds = (await model.instance(machine)).NetworkInterfaces[0].Groups.map(
      ({ GroupId }) => GroupId,
    );
    expect(GroupIds).toHaveLength(2);
    return (await world.ec2.client.describeSecurityGroups({ GroupIds })).SecurityGroups.flatMap(
      ({ IpPermissions }) => IpPermissions,
    );
  }
  const untilOpen = (model, machine, expected) =>
    world.until(async () => {
      const open = (await rulesOf(model, machine)).flatMap(
        ({ IpProtocol, FromPort, ToPort, IpRanges, Ipv6Ranges }) =>
          [...IpRanges, ...Ipv6Ranges].map(
            ({ CidrIp, CidrIpv6 }) => `${IpProtocol} ${FromPort}..${ToPort} ${CidrIp ?? CidrIpv6}`,
          ),
      );
      expect(open.sort()).toEqual(expected);
    });

  test('let related units meet privately, and others reach only what is both opened and exposed', async () => {
    const model = await world.addModel();
    const options = { round: { type: 'int', default: 0 } };
    await model.deploy('web', charm({ requires: { db: 'kv' }, provides: { admin: 'http' }, options }), SMALL);
    await model.deploy('db', charm({ provides: { db: 'kv' } }), SMALL);
    await model.call('integrate', { endpoints: ['web', 'db'] });
    const seen = [];
    await model.runHooks((unit, hook) => {
      if (unit === 'web/0') seen.push(JSON.stringify(hook.relations));
      return opening('web/0', port('tcp', 80), port('udp', 5000, 5010, ['admin']))(unit);
    });

    const shared = (await model.tagged()).groups.find(({ GroupName }) => GroupName === `wisp-${model.uuid}`);
    for (const machine of ['0', '1']) {
      expect(await rulesOf(model, machine)).toMatchObject([
        { IpProtocol: '-1', UserIdGroupPairs: [{ GroupId: shared.GroupId }], IpRanges: [] },
      ]);
    }
    expect(seen.join()).toContain(`"ingress-address":"${(await model.instance('1')).PrivateIpAddress}"`);

    await model.call('expose', { application: 'web' });
    await model.call('expose', { application: 'web', endpoints: ['admin'], cidrs: ['10.0.0.0/8'] });
    const web = ['tcp 80..80 0.0.0.0/0', 'tcp 80..80 10.0.0.0/8', 'tcp 80..80 ::/0'];
    await untilOpen(model, '0', [...web, 'udp 5000..5010 10.0.0.0/8']);
    await untilOpen(model, '1', []);

    await model.call('setConfig', { application: 'web', set: { round: 1 } });
    await model.runHooks(opening('web/0', port('tcp', 80), port('icmp', -1, -1, ['db'])));
    await untilOpen(model, '0', ['icmp -1..-1 0.0.0.0/0', 'icmpv6 -1..-1 ::/0', ...web]);

    await model.call('unexpose', { application: 'web' });
    await untilOpen(model, '0', []);
  });

  test('open SSH once there is a key, and say so while EC2 refuses', async () => {
    const model = await world.addModel({ 'ssh-allow': '192.0.2.0/24' });
    await model.call('addMachines', SMALL);
    await untilOpen(model, '0', []);
    const message = async () => (await model.machine('0'))['machine-status'].message ?? '';

    world.ec2.intercept = ({ Action }) =>
      Action === 'AuthorizeSecurityGroupIngress' ? refusal('RulesPerSecurityGroupLimitExceeded') : undefined;
    await model.call('setModelConfig', { set: { 'authorized-keys': SSH_KEY } });
    await world.until(async () =>
      expect(await message()).toMatch(/firewall: .*RulesPerSecurityGroupLimitExceeded/),
    );
    world.ec2.intercept = undefined;
    await untilOpen(model, '0', ['tcp 22..22 192.0.2.0/24']);
    expect(await message()).toBe('');
  });
}

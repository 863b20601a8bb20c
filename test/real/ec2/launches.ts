import { expect, onTestFinished, test } from 'vitest';
import { hashToken, newToken } from '../../../shared/contract/api/token.ts';
import { HOUR, MINUTE } from '../../../shared/contract/text/duration.ts';
import { IMAGES, NOTHING_YET, refusal } from '../../support/ec2.ts';
import { NOTHING, SMALL, tagKeys, type World } from './world.ts';

const NOBLE = '24.04/stable/current/amd64/hvm/ebs-gp3';
const JAMMY = '22.04/stable/current/amd64/hvm/ebs-gp2';

export function describeLaunches(world: World): void {
  test('follows the base and constraints, and requires IMDSv2', async () => {
    const model = await world.addModel();
    const wishes = [
      {},
      { base: 'ubuntu@22.04', constraints: 'cores=4 mem=30G root-disk=50G zones=us-east-1c' },
      { constraints: 'instance-type=m6g.large allocate-public-ip=false' },
    ];
    for (const each of wishes) await model.call('addMachines', each);

    const plain = await model.instance('0');
    expect(plain).toMatchObject({ ImageId: IMAGES[NOBLE], InstanceType: 't3a.small' });
    expect(tagKeys(plain).join(' ')).toBe(
      'Name wisp-controller wisp-kind wisp-model wisp-resource wisp-table',
    );
    expect(await model.machine('0')).toMatchObject({
      'dns-name': plain.PublicIpAddress,
      hostname: plain.PrivateIpAddress,
    });

    const large = await model.instance('1');
    expect(large).toMatchObject({ ImageId: IMAGES[JAMMY], InstanceType: 'r6a.xlarge' });
    expect(await world.volume(large.BlockDeviceMappings[0].Ebs.VolumeId)).toMatchObject({
      Size: 50,
      Encrypted: true,
    });
    expect((await model.machine('1')).hardware).toBe(
      'arch=amd64 cores=4 mem=32768M root-disk=51200M availability-zone=us-east-1c',
    );

    expect((await model.instance('2')).InstanceType).toBe('m6g.large');
    expect(world.ec2.calls.some(({ resource }) => resource.includes('/24.04/stable/current/arm64/'))).toBe(
      true,
    );
    const launches = model.launches();
    expect(launches.map((each) => each['MetadataOptions.HttpTokens'])).toEqual(Array(3).fill('required'));
    expect(launches.find(({ InstanceType }) => InstanceType === 'm6g.large')).toMatchObject({
      'NetworkInterface.1.AssociatePublicIpAddress': 'false',
    });
  });

  test('that cannot be had says why, and leaves nothing when its model goes', async () => {
    const model = await world.addModel();
    const cases = [
      [{ constraints: 'instance-type=t3.small mem=64G' }, 't3.small has arch=amd64 cores=2 mem=2048M'],
      [{ constraints: 'instance-type=t0.none' }, 'has no instance type t0.none'],
      [
        { constraints: 'instance-type=t3.small zones=eu-west-1a' },
        'no subnet with a free address in eu-west-1a',
      ],
      [{ ...SMALL, base: 'ubuntu@12.04' }, 'has no image of ubuntu@12.04'],
      [{ ...SMALL, base: 'centos@9' }, 'needs the constraint image-id'],
    ];
    for (const [wishes] of cases) await model.call('addMachines', wishes);
    await world.until(async () =>
      expect(
        Object.values((await model.status()).machines).map((each) => each['machine-status']),
      ).toMatchObject(
        cases.map(([, cause]) => ({
          current: 'provisioning error',
          message: expect.stringContaining(cause),
        })),
      ),
    );
    expect(model.launches()).toEqual([]);
    await model.destroy();
    expect(await model.tagged()).toEqual(NOTHING);
  });

  test('gives a token that is good for one trade, within an hour, and for nothing else', async () => {
    const { plane } = world;
    const model = await world.addModel();
    await model.call('addMachines', { ...SMALL, count: 2 });
    const [first, second] = [await model.enrolmentToken('0'), await model.enrolmentToken('1')];
    const trade = (given, drawn) => plane.clientFor(given).call('enrol', { tokenHash: hashToken(drawn) });
    const poll = (token) => plane.clientFor(token).call('poll', {});
    const [own, late] = [newToken(), newToken()];

    await expect(poll(first)).rejects.toMatchObject({ code: 'unauthorized' });
    await trade(first, own);
    await trade(first, own);
    expect(await poll(own)).toMatchObject({ state: 'active', machine: '0' });
    await expect(trade(first, late)).rejects.toThrow('used up');
    await expect(poll(late)).rejects.toMatchObject({ code: 'unauthorized' });

    await plane.skip(HOUR);
    await expect(trade(second, late)).rejects.toThrow('expired');
  });
}

export function describeRetries(world: World): void {
  /** EC2 makes the instance, but its answers are lost. */
  const loseLaunches = async ({ Action }, forward) => {
    if (Action !== 'RunInstances') return undefined;
    await forward();
    return refusal('RequestExpired');
  };
  const unlisted = (request, forward) =>
    request.Action === 'DescribeInstances' ? NOTHING_YET : loseLaunches(request, forward);

  async function launchUnseen() {
    const model = await world.addModel();
    world.ec2.intercept = unlisted;
    await model.call('addMachines', SMALL);
    await world.until(() => expect(model.launches()).not.toEqual([]));
    return model;
  }

  test('is repeated word for word while EC2 does not list it, though a new image is out', async () => {
    const model = await launchUnseen();
    await world.ec2.publish(NOBLE, IMAGES[JAMMY]);
    onTestFinished(() => world.ec2.publish(NOBLE, IMAGES[NOBLE]));
    await model.call('retryProvisioning', { machine: '0' });
    await world.until(() => expect(model.launches().length).toBeGreaterThan(2));
    expect(new Set(model.launches().map((each) => JSON.stringify(each))).size).toBe(1);

    world.ec2.intercept = undefined;
    const { InstanceId } = await model.instance('0');
    expect((await model.tagged()).instances).toMatchObject([{ InstanceId, ImageId: IMAGES[NOBLE] }]);
  });

  test('is found by its tag once the client token has lapsed', async () => {
    const model = await world.addModel();
    Object.assign(world.ec2, { intercept: loseLaunches, honoursClientTokens: false });
    await model.call('addMachines', SMALL);
    const { InstanceId } = await model.instance('0');
    expect((await model.tagged()).instances).toMatchObject([{ InstanceId }]);
  });

  test('is not taken for gone when it is removed before EC2 lists it', async () => {
    const model = await launchUnseen();
    await model.remove('machine', '0');
    await world.plane.skip(MINUTE);
    expect(await model.machine('0')).toBeDefined();
    expect((await model.tagged()).instances).toHaveLength(1);

    world.ec2.intercept = undefined;
    await world.until(async () => expect(await model.machine('0')).toBeUndefined());
    expect(await model.tagged()).toMatchObject({
      instances: [],
      groups: [{ GroupName: `wisp-${model.uuid}` }],
    });
  });

  test('for lack of capacity waits for retry-provisioning, which tries the next zone', async () => {
    const model = await world.addModel();
    world.ec2.intercept = ({ Action }) =>
      Action === 'RunInstances' ? refusal('InsufficientInstanceCapacity', 500) : undefined;
    await model.call('addMachines', SMALL);
    await world.until(async () =>
      expect((await model.machine('0'))['machine-status']).toMatchObject({
        current: 'provisioning error',
        message: expect.stringContaining('RunInstances failed with InsufficientInstanceCapacity'),
      }),
    );
    world.ec2.intercept = undefined;
    await world.plane.skip(2 * HOUR);
    expect((await model.tagged()).instances).toEqual([]);

    await model.call('retryProvisioning', { machine: '0' });
    await model.runHooks();
    const [refused, accepted] = [model.launches()[0], model.launches().at(-1)];
    for (const name of ['ClientToken', 'NetworkInterface.1.SubnetId'])
      expect(accepted[name]).not.toBe(refused[name]);
    expect((await model.tagged()).instances).toHaveLength(1);
    expect((await model.machine('0'))['juju-status'].current).toBe('started');
  });
}

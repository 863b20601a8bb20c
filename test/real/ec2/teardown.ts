import { STS } from '@aws-sdk/client-sts';
import { expect, test } from 'vitest';
import { charm } from '../../support/control-plane.ts';
import { IMAGES, refusal } from '../../support/ec2.ts';
import { NOTHING, SMALL, tagKeys, type World } from './world.ts';

export function describeTeardown(world: World): void {
  /** An instance, a volume and a group that no controller has a record of. Gives a way to look at them. */
  async function plant(name: string, tags: Record<string, string>) {
    const { client } = world.ec2;
    const Tags = Object.entries({ ...tags, Name: name }).map(([Key, Value]) => ({ Key, Value }));
    const on = (ResourceType) => ({ TagSpecifications: [{ ResourceType, Tags }] });
    const ImageId = Object.values(IMAGES)[0];
    const { Instances } = await client.runInstances({ ImageId, MinCount: 1, MaxCount: 1, ...on('instance') });
    const { VolumeId } = await client.createVolume({
      AvailabilityZone: 'us-east-1a',
      Size: 1,
      ...on('volume'),
    });
    const { GroupId } = await client.createSecurityGroup({
      GroupName: name,
      Description: name,
      ...on('security-group'),
    });
    return async () => ({
      instance: await world.instance(Instances[0].InstanceId),
      volume: await world.volume(VolumeId),
      groups: (await client.describeSecurityGroups({ Filters: [{ Name: 'group-id', Values: [GroupId] }] }))
        .SecurityGroups,
    });
  }

  test("sweeps up all that has the model's tags, and touches nothing else", async () => {
    const [model, neighbour] = [await world.addModel(), await world.addModel()];
    for (const each of [model, neighbour]) await each.call('addMachines', SMALL);
    await Promise.all([model.instance('0'), neighbour.instance('0')]);
    const ours = { 'wisp-table': world.table, 'wisp-controller': world.plane.uuid, 'wisp-model': model.uuid };
    const strays = await plant('stray', ours);
    const others = [
      await plant(`wisp-${model.uuid}-lookalike`, {}),
      await plant('foreign', { ...ours, 'wisp-controller': 'another', 'wisp-table': 'another' }),
      neighbour.tagged,
    ];
    const lookAtOthers = async () => {
      const seen = [];
      for (const look of others) seen.push(await look());
      return seen;
    };
    const before = await lookAtOthers();

    await model.destroy({ force: false, noWait: false });
    expect(await strays()).toMatchObject({
      instance: { State: { Name: 'terminated' } },
      volume: undefined,
      groups: [],
    });
    const { instances, volumes, groups } = await model.tagged();
    const names = [...instances, ...volumes, ...groups].map(
      ({ Tags }) => Tags.find(({ Key }) => Key === 'Name').Value,
    );
    expect(names).toEqual(['foreign', 'foreign', 'foreign']);
    expect(await lookAtOthers()).toEqual(before);
  });

  test('spares an instance that was kept', async () => {
    const model = await world.addModel();
    await model.call('addMachines', SMALL);
    const { InstanceId } = await model.instance('0');
    await model.remove('machine', '0', {}, { keepInstance: true });
    await world.until(async () => expect(await model.machine('0')).toBeUndefined());
    await model.destroy();

    const kept = await world.instance(InstanceId);
    expect([kept.State.Name, tagKeys(kept)]).toEqual(['running', ['Name']]);
    expect(kept.SecurityGroups).toMatchObject([{ GroupName: expect.stringContaining(`${model.uuid}-`) }]);
    expect(tagKeys(await world.volume(kept.BlockDeviceMappings[0].Ebs.VolumeId))).toEqual(['Name']);
    expect(await model.tagged()).toEqual(NOTHING);
  });

  test('spares what was released while the lists still show its tags', async () => {
    const model = await world.addModel();
    await model.deploy('db', charm({ storage: [{ name: 'data' }] }), SMALL);
    const { location } = await world.until(async () => {
      await model.runHooks();
      const storage = (await model.status()).storage.storage['data/0'];
      expect(storage.status.current).toBe('attached');
      return storage;
    });
    let [stale, staleAnswers] = [undefined, 2];
    world.ec2.intercept = async (request) => {
      const isSweep =
        request.Action === 'DescribeVolumes' && !Object.values(request).includes('tag:wisp-kind');
      if (isSweep && stale && staleAnswers-- > 0) return stale;
      if (request.Action !== 'DeleteTags') return undefined;
      const item = `<item><volumeId>${location}</volumeId><status>available</status></item>`;
      stale = { status: 200, body: `<Response><volumeSet>${item}</volumeSet></Response>` };
    };
    await model.destroy({ storage: 'release' });

    expect(staleAnswers).toBeLessThan(1);
    expect(await world.volume(location)).toMatchObject({ State: 'available' });
    expect(await model.tagged()).toEqual(NOTHING);
  });

  test('is blocked while EC2 refuses the key, and by force leaves leftovers that clear themselves', async () => {
    const model = await world.addModel();
    await model.call('addMachines', SMALL);
    const { InstanceId } = await model.instance('0');
    const leftovers = async () => (await world.plane.client.call('listLeftovers', {})).items;

    world.ec2.intercept = () => refusal('AuthFailure', 401);
    await model.call('destroyModel');
    await world.until(async () =>
      expect((await model.status()).blockers).toContainEqual(
        expect.objectContaining({ reason: 'cloud-error', message: expect.stringContaining('AuthFailure') }),
      ),
    );
    await model.destroy({ timeoutMs: 0 });
    expect((await leftovers()).map(({ location }) => location).sort()).toEqual([
      InstanceId,
      expect.stringMatching(/^sg-/),
    ]);

    world.ec2.intercept = undefined;
    await world.until(async () => expect(await leftovers()).toEqual([]));
    expect(await model.tagged()).toEqual(NOTHING);
  });

  test('does not take for gone what a key of another account cannot see', async () => {
    const model = await world.addModel();
    await model.call('addMachines', SMALL);
    await model.instance('0');
    const { client } = world.plane;
    const leftovers = async () => (await client.call('listLeftovers', {})).items;
    const useKey = (credential) =>
      client.call('updateCredential', { cloud: 'lab', name: 'key', ...credential });
    const { endpoint, region, credentials } = world.ec2.client.config;
    const { Credentials } = await new STS({ endpoint, region, credentials }).assumeRole({
      RoleArn: 'arn:aws:iam::222222222222:role/other',
      RoleSessionName: 'test',
    });
    const attributes = {
      'access-key': Credentials.AccessKeyId,
      'secret-key': Credentials.SecretAccessKey,
      'session-token': Credentials.SessionToken,
    };

    await useKey({ authType: 'access-key', attributes });
    try {
      await model.destroy({ timeoutMs: 0 });
      const lastError = expect.stringContaining(
        'it is in account 123456789012, and credential "key" is now of account 222222222222',
      );
      await world.until(async () => expect(await leftovers()).toMatchObject([{ lastError }, { lastError }]));
    } finally {
      await useKey(world.ec2.credential);
    }
    await world.until(async () => expect(await leftovers()).toEqual([]));
    expect(await model.tagged()).toEqual(NOTHING);
  });
}

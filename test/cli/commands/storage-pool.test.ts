import { afterAll, beforeAll, expect, test } from 'vitest';
import { YamlFile } from '../../../shared/contract/text/yaml.ts';
import { startDeploying } from '../bundle/deploying.ts';

let it: Awaited<ReturnType<typeof startDeploying>>;
beforeAll(async () => {
  it = await startDeploying();
});
afterAll(() => it.stop());

/** A model on EC2 whose cloud is never reached. */
async function addModel() {
  it.plane.context.clouds.ec2 = () =>
    Object.assign(it.plane.cloud, { attach: async () => ({ devices: [] }) });
  const name = `lab${Math.random().toString(36).slice(2)}`;
  const credential = { name, authType: 'access-key', attributes: { 'access-key': 'a', 'secret-key': 'b' } };
  const cloud = { name, type: 'ec2', region: 'us-east-1', endpoint: 'http://127.0.0.1:9', credential };
  await it.plane.client.call('addCloud', cloud);
  const model = await it.plane.addModel({}, undefined, { cloud: name });
  const words = (line, ...more) => [...line.split(' '), ...more, '-m', model.name];
  return {
    ...model,
    ok: async (...line) => (await it.ok(...words(...line))).stdout,
    error: async (...line) => (await it.wisp(...words(...line))).error,
  };
}

test("the pool commands take Juju's arguments, and list in its JSON", async () => {
  const { ok, error } = await addModel();
  await ok('create-storage-pool fast ebs volume-type=io1 iops=30');
  await ok('create-storage-pool plain encrypted=false');
  await ok('create-storage-pool memory tmpfs');
  await ok('update-storage-pool plain volume-type=magnetic');
  await ok('remove-storage-pool memory');
  expect(JSON.parse(await ok('list-storage-pools --format json --name fast,tmpfs --name memory'))).toEqual({
    fast: { provider: 'ebs', attrs: { 'volume-type': 'io1', iops: '30' } },
    tmpfs: { provider: 'tmpfs' },
  });
  expect((await ok('storage-pools --provider ebs')).split('\n')).toEqual([
    'Name     Provider  Attributes',
    'ebs      ebs',
    'ebs-ssd  ebs       volume-type=ssd',
    'fast     ebs       iops=30 volume-type=io1',
    'plain    ebs       volume-type=magnetic',
    '',
  ]);
  expect(await ok('storage-pools --provider cinder')).toBe('No storage pool matches.\n');
  expect(await error('create-storage-pool a ebs iops=1 iops=2')).toContain('attribute "iops" is given twice');
  expect(await error('create-storage-pool a ebs gp3')).toContain('expected key=value, got "gp3"');
  expect(await error('create-storage-pool a ebs iops=')).toContain('an attribute needs a value');
});

test('a bundle and its overlay name pools and block stores, which an export and a diff keep', async () => {
  const model = await addModel();
  const several = { type: 'block', multiple: { range: '0-' } };
  it.charms.write('osd', {
    metadata: { storage: { devices: several, journals: several, logs: { type: 'filesystem' } } },
  });
  const bundle = it.file(
    'applications:\n  osd:\n    charm: ./osd\n    num_units: 1\n    storage: {logs: "1G,tmpfs"}\n',
  );
  const overlay = it.file(
    'applications:\n  osd:\n    storage:\n      devices: 32G,2\n      journals: fast,8G,1\n      logs: 1G,tmpfs\n',
  );
  expect(await model.error('deploy', bundle, '--overlay', overlay)).toMatch(
    /line 5: .*the model has no pool "fast"/,
  );
  expect((await model.status()).applications).toEqual({});

  await model.ok('create-storage-pool fast ebs iops=4000');
  await model.ok('deploy', bundle, '--overlay', overlay);
  await model.ok('add-storage osd/0 devices=2G,loop');
  const rows = (await model.ok('storage'))
    .split('\n')
    .map((line) => line.split(/ {2,}/).slice(0, 5).join('|'));
  expect(rows.slice(0, -1)).toEqual([
    'Storage|Unit|Type|Pool|Size',
    'devices/0|osd/0|block|ebs|32768 MiB',
    'devices/1|osd/0|block|ebs|32768 MiB',
    'devices/4|osd/0|block|loop|2048 MiB',
    'journals/2|osd/0|block|fast|8192 MiB',
    'logs/3|osd/0|filesystem|tmpfs|1024 MiB',
  ]);

  const { path, documents } = await it.exported(model);
  expect(documents[0].applications.osd.storage).toEqual({
    devices: '2,32768M',
    journals: 'fast,1,8192M',
    logs: 'tmpfs,1,1024M',
  });
  expect(await model.ok('diff-bundle', path)).toBe('{}\n');
  expect(await model.ok('diff-bundle', bundle, '--overlay', overlay)).toBe('{}\n');
  expect(
    new YamlFile(await model.ok('diff-bundle', bundle), 'diff').valueAt(['applications', 'osd']),
  ).toEqual({
    storage: {
      devices: { bundle: '0', model: '2,32768M' },
      journals: { bundle: '0', model: 'fast,1,8192M' },
    },
  });
});

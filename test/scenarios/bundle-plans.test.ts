// Placement and Charmhub, in process. test/cli/bundle/ has the rest.
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { hashToken, newToken } from '../../shared/contract/api/token.ts';
import { startDeploying } from '../cli/bundle/deploying.ts';
import { LoopbackCharmhub } from '../support/charmhub.ts';

let it;

beforeAll(async () => {
  it = await startDeploying();
  it.charms.write('web', { metadata: { resources: { theme: { type: 'file', filename: 'theme.css' } } } });
});
afterAll(() => it.stop());

const machinesOf = async (model, application) =>
  (await model.call('layout')).applications[application].units.map(({ machine }) => machine);

test('a unit that was removed comes back on its own machine', async () => {
  const model = await it.plane.addModel();
  const body = '{charm: ./web, num_units: 3, to: [0, 1, 2]}';
  const path = it.file(`machines: {0: , 1: , 2: }\napplications: {a: ${body}, b: ${body}}`);
  await it.changes(model, path);
  await model.remove('unit', 'a/1');
  expect(await it.changes(model, path)).toEqual(['add 1 unit of a on machine 1']);
});

test('units that are still being made count as there', async () => {
  const model = await it.plane.addModel();
  const path = it.file('applications: {web: {charm: ./web, num_units: 25}}');
  it.plane.faults.dropEvents = true;
  try {
    await it.changes(model, path);
    expect(await machinesOf(model, 'web')).toContain(undefined);
    expect(await it.changes(model, path)).toEqual([]);
  } finally {
    it.plane.faults.dropEvents = false;
  }
});

test("a bundle's machines are new ones, unless --map-machines says otherwise", async () => {
  const model = await it.plane.addModel();
  await model.call('addMachines', { count: 3 });
  const bundle = (name) =>
    it.file(
      `machines: {0: , 1: , 9: }\napplications: {${name}: {charm: ./web, num_units: 3, to: [0, 1, 9]}}`,
    );
  await it.changes(model, bundle('mapped'), '--map-machines', 'existing,1=2');
  await it.changes(model, bundle('fresh'));
  expect(await machinesOf(model, 'mapped')).toEqual(['0', '2', '3']);
  expect(await machinesOf(model, 'fresh')).toEqual(['4', '5', '6']);
  const { error } = await it.wisp('deploy', '-m', model.name, bundle('bad'), '--map-machines', '0=70,8=0');
  expect(error).toContain('the model has no live machine 70');
  expect(error).toContain('the bundle has no machine 8');
});

test('on the manual cloud the machines are enrolled hosts, and too few is found before any change', async () => {
  const model = await it.plane.addModel({}, 'by-hand', { cloud: 'manual' });
  const enrol = (name) =>
    model.call('addHost', {
      address: '127.0.0.2',
      login: name,
      directory: '/var/lib/wisp/machines/a',
      base: 'debian@12',
      tokenHash: hashToken(newToken()),
    });
  const path = it.file(`default-base: ubuntu@24.04
machines: {7: }
applications:
  a: {charm: ./web, num_units: 2, to: [7]}
  b: {charm: ./web, num_units: 1, to: [a/1]}`);
  await enrol('one');
  const { error } = await it.wisp('deploy', '-m', model.name, path);
  expect(error).toContain('line 4: applications.a.num_units: no empty host is left');
  expect(error).toContain(
    '"a" has the base ubuntu@24.04, and its machine debian@12; --force places it there',
  );
  await enrol('two');
  await it.changes(model, path, '--force');
  expect([await machinesOf(model, 'a'), await machinesOf(model, 'b')]).toEqual([['0', '1'], ['1']]);
  expect(await it.changes(model, path)).toEqual([]);
});

test('a bundle on Charmhub follows its charms, and changes channel or revision only when forced', async () => {
  const hub = await LoopbackCharmhub.start();
  onTestFinished(() => hub.stop());
  const model = await it.plane.addModel({ 'charmhub-url': hub.url });
  const release = (channel, theme) =>
    hub.publish('web', `${it.charms.directory}/web`, { channel, resources: { theme } });
  mkdirSync(`${it.charms.directory}/stack`);
  const directory = dirname(it.file('applications: {web: {charm: web, channel: 1.30}}', 'stack/bundle.yaml'));
  await Promise.all([hub.publish('stack', directory), release('1.30/stable', 'a')]);
  const charm = (revision, channel) => `Charmhub charm "web", revision ${revision} in channel ${channel}`;

  expect(await it.changes(model, 'stack')).toEqual([`deploy web from ${charm(1, '1.30/stable')}`]);
  expect(await it.changes(model, directory)).toEqual([]);
  const pinned = await it.exported(model);
  expect(pinned.documents[0].applications.web).toEqual({
    charm: 'web',
    channel: '1.30/stable',
    revision: 1,
    base: 'ubuntu@24.04',
    resources: { theme: 1 },
  });

  await release('1.30/stable', 'b');
  expect(await it.changes(model, 'ch:stack')).toEqual([`refresh web to ${charm(2, '1.30/stable')}`]);
  expect((await it.wisp('deploy', '-m', model.name, pinned.path)).error).toContain(
    'runs the later revision 2',
  );
  await it.changes(model, pinned.path, '--force');
  expect((await it.exported(model)).documents).toEqual(pinned.documents);

  await release('1.30/edge', 'c');
  const edge = ['stack', '--overlay', it.file('applications: {web: {channel: 1.30/edge}}')];
  expect((await it.wisp('deploy', '-m', model.name, ...edge)).error).toContain('follows 1.30/stable');
  expect(await it.changes(model, ...edge, '--force')).toEqual([`refresh web to ${charm(3, '1.30/edge')}`]);
  expect(await it.changes(model, ...edge)).toEqual([]);
});

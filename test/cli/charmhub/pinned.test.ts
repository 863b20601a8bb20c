// Charmhub gives a charm's resources only by channel, so a charm that is chosen by revision takes a second request.

import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { LoopbackCharmhub } from '../../support/charmhub.ts';
import { startDeploying } from '../bundle/deploying.ts';

let it, hub;

beforeAll(async () => {
  [it, hub] = await Promise.all([startDeploying(), LoopbackCharmhub.start()]);
  const db = it.charms.write('db', { metadata: { resources: { seed: { filename: 'seed.sql' } } } });
  await hub.publish('db', db, { resources: { seed: 'stable' } });
  await hub.publish('db', db, { channel: 'latest/edge', resources: { seed: 'edge' } });
  await hub.publish('db', db, { bases: ['ubuntu@22.04'], resources: { seed: 'jammy' } });
  await hub.publish('plain', it.charms.write('plain', {}));
});
afterAll(async () => {
  hub.stop();
  await it.stop();
});

async function addModel() {
  const model = await it.plane.addModel({ 'charmhub-url': hub.url });
  const inModel = (run) => (line) => run(...line.split(' '), '-m', model.name);
  const revisions = async () => {
    const { revision, resources } = await model.call('getCharm', { application: 'db' });
    return { db: revision, ...Object.fromEntries(resources.map((each) => [each.name, each.revision])) };
  };
  return { wisp: inModel(it.wisp), ok: inModel(it.ok), revisions };
}

test.each([
  ['--revision 1 --channel stable', { db: 1, seed: 1 }],
  ['--revision 1 --channel edge', { db: 1, seed: 2 }],
  ['--revision 3 --channel stable', { db: 3, seed: 3 }],
  ['--revision 1 --channel stable --resource seed=2', { db: 1, seed: 2 }],
  ['--revision 1 --channel 9/stable --resource seed=2', { db: 1, seed: 2 }],
])('deploy %s gets %j', async (flags, revisions) => {
  const model = await addModel();
  await model.ok(`deploy ch:db ${flags}`);
  expect(await model.revisions()).toEqual(revisions);
});

test("a pinned bundle gets its channel's resources", async () => {
  const model = await addModel();
  await model.ok(`deploy ${it.file('applications: {db: {charm: "ch:db", channel: edge, revision: 1}}')}`);
  expect(await model.revisions()).toEqual({ db: 1, seed: 2 });
});

test("a refresh to a revision gets its channel's resources, and keeps its own if the channel is empty", async () => {
  const model = await addModel();
  await model.ok('deploy ch:db');
  await model.ok('refresh db --revision 2 --channel edge');
  expect(await model.revisions()).toEqual({ db: 2, seed: 2 });
  await model.ok('refresh db --revision 1 --channel 9/stable');
  expect(await model.revisions()).toEqual({ db: 1, seed: 2 });
});

test('an empty channel is refused only for a charm that would lack a resource', async () => {
  const model = await addModel();
  const bundle = it.file('applications: {db: {charm: "ch:db", channel: 9/stable, revision: 1}}');
  for (const what of ['ch:db --revision 1 --channel 9/stable', bundle]) {
    expect((await model.wisp(`deploy ${what}`)).error).toContain(
      'resources come from a channel, and "db" has no release in channel 9/stable for ubuntu@24.04',
    );
  }
  await model.ok('deploy ch:plain --revision 1 --channel 9/stable');
});

test('download takes a revision whatever its channel', async () => {
  const path = `${it.charms.shared}/db.charm`;
  await it.ok('download', 'db', '--revision', '2', '--charmhub-url', hub.url, '--filepath', path);
  expect(readFileSync(path, 'latin1')).toContain('metadata.yaml');
});

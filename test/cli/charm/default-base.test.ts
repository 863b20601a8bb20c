import { afterAll, beforeAll, expect, test } from 'vitest';
import { LoopbackCharmhub } from '../../support/charmhub.ts';
import { startDeploying } from '../bundle/deploying.ts';

const [JAMMY, NOBLE] = ['ubuntu@22.04', 'ubuntu@24.04'];
let it, hub, both, noble, any;

beforeAll(async () => {
  [it, hub] = await Promise.all([startDeploying(), LoopbackCharmhub.start()]);
  const write = (name, ...channels) => {
    const bases = channels.map((channel) => ({ name: 'ubuntu', channel }));
    return it.charms.write(name, { files: { 'manifest.yaml': JSON.stringify({ bases }) } });
  };
  [both, noble, any] = [write('both', '24.04', '22.04'), write('noble', '24.04'), write('any')];
  await hub.publish('split', any, { bases: [JAMMY] });
  await hub.publish('split', any, { bases: [NOBLE] });
  await hub.publish('noble', noble);
});
afterAll(async () => {
  hub.stop();
  await it.stop();
});

async function addModel(base = `${JAMMY}/stable`) {
  const model = await it.plane.addModel({ 'charmhub-url': hub.url, 'default-base': base });
  const inModel = (run) => (line) => run(...line.split(' '), '-m', model.name);
  const bases = async () => Object.values((await model.call('layout')).machines).map(({ base }) => base);
  return { ...model, wisp: inModel(it.wisp), ok: inModel(it.ok), bases };
}

test('default-base is the base of each machine and application that is given none', async () => {
  const model = await addModel();
  for (const line of ['add-machine', `deploy ${both}`, `deploy ${any}`, 'deploy ch:split split'])
    await model.ok(line);
  await model.ok(`add-machine --base ${NOBLE}`);
  await model.ok(`deploy ${noble} --base ${NOBLE}`);
  expect(await model.bases()).toEqual([JAMMY, JAMMY, JAMMY, JAMMY, NOBLE, NOBLE]);
  expect(await model.call('getCharm', { application: 'split' })).toMatchObject({ revision: 1, base: JAMMY });
});

test("a bundle's own bases come before it", async () => {
  const model = await addModel();
  await model.ok(`deploy ${it.file(`applications: {a: {charm: ${both}, num_units: 1}}`)}`);
  await model.ok(
    `deploy ${it.file(`{default-base: ${NOBLE}, applications: {b: {charm: ${both}, num_units: 1}}}`)}`,
  );
  expect(await model.bases()).toEqual([JAMMY, NOBLE]);
});

test('a charm that lacks it is refused, and the setting is named', async () => {
  const model = await addModel();
  for (const what of [noble, 'ch:noble', it.file(`applications: {a: {charm: ${noble}}}`)]) {
    expect((await model.wisp(`deploy ${what}`)).error).toMatch(
      /does not support base ubuntu@22\.04, only ubuntu@24\.04.*the model's default-base/s,
    );
  }
});

test('an application keeps the base that it has', async () => {
  const model = await addModel('');
  const bundle = it.file(`applications: {noble: {charm: ${noble}, num_units: 1}}`);
  await model.ok(`deploy ${bundle}`);
  await model.ok(`model-config default-base=${JAMMY}`);
  for (const line of [`deploy ${bundle}`, `refresh noble --path ${noble}`, 'add-unit noble'])
    await model.ok(line);
  expect(await model.bases()).toEqual([NOBLE, NOBLE]);
});

test('only a base is taken', () => expect(addModel('jammy')).rejects.toThrow('"jammy" is not a base'));

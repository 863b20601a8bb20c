import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { HOUR } from '../../../../shared/contract/text/duration.ts';
import { startControlPlane, until } from '../../../support/control-plane.ts';
import { MemoryStore } from '../../../support/memory-store.ts';

let plane;
/** The secret key that each opening of the cloud was given. */
const used = [];

beforeAll(async () => {
  plane = await startControlPlane({ store: new MemoryStore() });
  plane.context.clouds.ec2 = ({ credential }) => {
    used.push(credential.attributes['secret-key']);
    return plane.cloud;
  };
});
afterEach(() => plane.cloud.heal());
afterAll(() => plane.stop());

const keyOf = (secret) => ({
  authType: 'access-key',
  attributes: { 'access-key': 'an-id', 'secret-key': secret },
});
const call = (route, input) => plane.client.call(route, input);

async function addCloud(name, secret = `secret of ${name}`) {
  await call('addCloud', { name, type: 'ec2', region: 'eu-west-1' });
  return call('addCredential', { cloud: name, name: 'key', ...keyOf(secret) });
}

test('a credential reaches the cloud, and no record, reply or log in the clear', async () => {
  const added = await addCloud('sealed', 'the-hidden-value');
  await (await plane.addModel({}, 'sealed', { cloud: 'sealed' })).deploy('app');
  expect(used).toContain('the-hidden-value');
  const refusal = await call('updateCredential', {
    cloud: 'sealed',
    name: 'key',
    authType: 'access-key',
    attributes: { 'the-hidden-value': 'x' },
  }).catch(({ message, hint }) => message + hint);
  expect(refusal).toContain('the credential has no "access-key"');

  const seen = [
    added,
    refusal,
    await call('listCredentials', {}),
    plane.context.store.records(),
    plane.lines,
  ];
  expect(JSON.stringify(seen)).not.toContain('the-hidden-value');
});

test('it cannot be removed while a model or a leftover needs it, and an update reaches the leftover', async () => {
  await addCloud('needed');
  const model = await plane.addModel({}, 'needing', { cloud: 'needed' });
  await model.deploy('app');
  const removals = [
    () => call('removeCredential', { cloud: 'needed', name: 'key' }),
    () => call('removeCloud', { cloud: 'needed' }),
  ];
  for (const remove of removals) await expect(remove()).rejects.toThrow('is needed by model "needing"');

  plane.cloud.refusal = 'the key has expired';
  await model.call('destroyModel', { force: true, timeoutMs: 0 });
  await model.untilDestruction(({ phase }) => phase === 'done');
  for (const remove of removals) await expect(remove()).rejects.toThrow('is needed by leftover');

  await call('updateCredential', { cloud: 'needed', name: 'key', ...keyOf('renewed') });
  plane.cloud.heal();
  await until(async () => {
    await plane.skip(HOUR);
    expect((await call('listLeftovers', {})).items).toEqual([]);
  });
  expect(used.at(-1)).toBe('renewed');
  for (const remove of removals) await remove();
});

test('of a new model and the removal of its credential, exactly one succeeds', async () => {
  for (const name of ['race-a', 'race-b', 'race-c']) {
    await addCloud(name);
    const outcomes = await Promise.allSettled([
      call('addModel', { name, cloud: name }),
      call('removeCredential', { cloud: name, name: 'key' }),
    ]);
    expect(outcomes.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  }
});

test('a model must choose between several credentials', async () => {
  await addCloud('several');
  await call('addCredential', { cloud: 'several', name: 'second', ...keyOf('the second') });
  await expect(call('addModel', { name: 'torn', cloud: 'several' })).rejects.toMatchObject({
    hint: 'Choose one with --credential.',
  });
  await (await plane.addModel({}, 'chosen', { cloud: 'several', credential: 'second' })).deploy('app');
  expect(used.at(-1)).toBe('the second');
});

test('no credential is sent to an endpoint in the clear', async () => {
  await expect(
    call('addCloud', { name: 'plain', type: 'ec2', endpoint: 'http://cloud.invalid' }),
  ).rejects.toThrow('is not HTTPS');
});

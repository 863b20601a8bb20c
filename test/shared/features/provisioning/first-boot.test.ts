// A machine that installs its own agent, after it has upgraded its packages.

import { afterAll, beforeAll, expect, test } from 'vitest';
import { hashToken, newToken } from '../../../../shared/contract/api/token.ts';
import { MINUTE } from '../../../../shared/contract/text/duration.ts';
import { startControlPlane, until } from '../../../support/control-plane.ts';
import { MemoryStore } from '../../../support/memory-store.ts';

let plane;
beforeAll(async () => {
  plane = await startControlPlane({ store: new MemoryStore() });
  plane.context.clouds.ec2 = () => plane.cloud;
  plane.context.builtInClouds.push({ name: 'own', type: 'ec2', region: 'here-1', hasControllerRole: true });
});
afterAll(() => plane.stop());

async function bootingFor(minutes) {
  const model = await plane.addModel({}, undefined, { cloud: 'own' });
  await model.deploy('app');
  await until(async () =>
    expect((await model.status()).machines[0]['machine-status'].current).toBe('running'),
  );
  await plane.skip(minutes * MINUTE);
  const agents = async () => {
    const { machines, applications } = await model.status();
    return [machines[0], applications.app.units['app/0']].map((each) => each['juju-status'].current);
  };
  return { ...model, agents };
}

test('is pending for as long as it may still enrol, and then lost', async () => {
  const model = await bootingFor(55);
  expect(await model.agents()).toEqual(['pending', 'allocating']);
  expect((await model.status()).machines[0]['juju-status'].message).toContain('first boot');
  await plane.skip(10 * MINUTE);
  expect(await model.agents()).toEqual(['down', 'lost']);
});

test('has only the usual time to call once it has enrolled', async () => {
  const model = await bootingFor(10);
  const { token } = plane.cloud.agentOf(model.uuid, '0');
  await plane.clientFor(token).call('enrol', { tokenHash: hashToken(newToken()) });
  expect(await model.agents()).toEqual(['pending', 'allocating']);
  await plane.skip(plane.context.settings['agent-lost-after']);
  expect(await model.agents()).toEqual(['down', 'lost']);
});

test('is removed without waiting for its agent', async () => {
  const model = await bootingFor(10);
  await model.remove('application', 'app');
  await until(async () => expect((await model.status()).machines).toEqual({}));
});

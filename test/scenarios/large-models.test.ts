// Sizes at which work no longer fits in one transaction, page or request. Agents are left out.

import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { CHECKS_PER_REQUEST } from '../../shared/contract/api/schemas/remote.ts';
import { MINUTE } from '../../shared/contract/text/duration.ts';
import { consume } from '../support/consuming.ts';
import { charm, startControlPlane } from '../support/control-plane.ts';
import { strayRecords } from '../support/stray-records.ts';

let near, far;
beforeAll(async () => {
  [near, far] = await Promise.all([startControlPlane(), startControlPlane()]);
});
afterAll(() => Promise.all([near.stop(), far.stop()]));

const eventually = (check) => vi.waitFor(check, { timeout: 100_000, interval: 500 });

async function destroy(model) {
  await model.call('destroyModel', { force: true, timeoutMs: 0, storage: 'destroy' });
  await eventually(async () => expect((await model.call('destruction')).phase).toBe('done'));
  await eventually(async () => expect(await strayRecords(near.engines.directory)).toEqual([]));
  await eventually(() => expect(near.cloud.heldFor(model.uuid)).toEqual([]));
}

test('a model of 300 units, machines and volumes is made, listed within bounds, and destroyed', async () => {
  const model = await near.addModel();
  const description = charm({ storage: [{ name: 'data' }] });
  await model.call('deploy', {
    name: 'app',
    upload: await near.upload(model.name),
    charm: description,
    units: 300,
  });
  await eventually(() => expect(near.cloud.heldFor(model.uuid)).toHaveLength(600));
  expect(Object.keys((await model.status()).applications.app.units)).toHaveLength(300);
  const { plan } = await model.call('destroyModel', { dryRun: true, storage: 'destroy' });
  expect([plan.effects.length, plan.omitted]).toEqual([300, 601]);
  await destroy(model);
  expect(await model.call('destruction')).toMatchObject({ leftoverCount: 600, leftovers: { length: 100 } });
});

test('a poll for more SAAS than fit in one request is paged', async () => {
  const [offering, model] = [await far.addModel(), await near.addModel()];
  await offering.deploy('pg', charm({ provides: { sql: 'sql' } }));
  await offering.call('addOffer', { application: 'pg', endpoints: ['sql'] });
  near.faults.dropEvents = true;
  for (let index = 0; index <= CHECKS_PER_REQUEST; index++) {
    await consume({ from: far, offer: `${offering.name}.pg`, into: near, model, name: `db${index}` });
  }
  const sizes = [];
  far.faults.beforeRequest = ({ body }) => void sizes.push(JSON.parse(body).checks.length);
  near.faults.dropEvents = false;
  await near.skip(MINUTE);
  expect(sizes.slice(0, 2)).toEqual([CHECKS_PER_REQUEST, 1]);
  const statuses = Object.values((await model.status())['application-endpoints']);
  expect(new Set(statuses.map((saas) => saas['application-status'].message))).toEqual(
    new Set(['waiting for machine']),
  );
  await destroy(model);
});

// Some replies are stored and served later. One that Wisp 0.1.0 stored lacks fields that the API now promises.

import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { IDEMPOTENCY_HEADER } from '../../shared/contract/api/route.ts';
import { transact } from '../../shared/kernel/change.ts';
import { requests } from '../../shared/kernel/requests.ts';
import { models } from '../../shared/records/entities/model.ts';
import { charm, startControlPlane } from '../support/control-plane.ts';
import { MemoryStore } from '../support/memory-store.ts';

let plane;
beforeAll(async () => {
  plane = await startControlPlane({ store: new MemoryStore() });
});
afterAll(() => plane.stop());

function editRecord(key, edit) {
  return transact(plane.context, async (change) => {
    const record = await change.get(key);
    edit(record);
    change.put(key, record);
  });
}

/** Posts a request, takes these fields out of its stored answer, and gives the answer to its repeat. */
async function repeatWithout(fields, path, input = {}) {
  const key = randomUUID();
  const post = async () => {
    const headers = { authorization: `Bearer ${plane.adminToken}`, [IDEMPOTENCY_HEADER]: key };
    const request = { method: 'POST', headers, body: JSON.stringify(input) };
    return (await fetch(plane.engines.apiUrl + path, request)).json();
  };
  await post();
  await editRecord(requests.key(`admin#${key}`), ({ result }) => {
    for (const field of fields) delete result[field];
  });
  return post();
}

test('a repeated refresh is answered with empty lists, if none were stored', async () => {
  const model = await plane.addModel();
  await model.deploy('app', charm({ options: { port: { type: 'int' } } }));
  const path = `/v1/models/${model.name}/applications/app/refreshes`;
  const answer = await repeatWithout(['changed', 'units'], path, { config: { port: 80 } });
  expect(answer).toEqual({ revision: 0, droppedOptions: [], changed: [], units: [] });
});

test("a leftover that was stored with no location is given its cloud's name", async ({ onTestFinished }) => {
  const model = await plane.addModel();
  await model.call('addMachines');
  await plane.settle();
  plane.cloud.refusal = 'access denied';
  onTestFinished(() => plane.cloud.heal());
  await model.call('destroyModel', { force: true, timeoutMs: 0 });
  const [{ id, cloud }] = (await model.untilDestruction(({ phase }) => phase === 'done')).leftovers;
  const located = { id, location: `cloud "${cloud}"` };

  await editRecord(
    models.key(model.uuid),
    ({ destruction }) => delete destruction.outcome.leftovers[0].location,
  );
  expect((await model.call('destruction')).leftovers).toMatchObject([located]);
  expect(await repeatWithout(['location'], `/v1/leftovers/${id}/retries`)).toMatchObject(located);
});

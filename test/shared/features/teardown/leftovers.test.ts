import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../../../shared/contract/text/duration.ts';
import { sweep } from '../../../../shared/loops/sweep.ts';
import { CLOUD_GRACE } from '../../../../shared/records/entities/removal.ts';
import { startControlPlane, until } from '../../../support/control-plane.ts';

let plane;
beforeAll(async () => {
  plane = await startControlPlane();
});
afterEach(() => plane.cloud.heal());
afterAll(() => plane.stop());

const leftovers = async (client = plane.client) => (await client.call('listLeftovers', {})).items;

async function refusedMachine() {
  const model = await plane.addModel();
  await model.call('addMachines');
  await plane.settle();
  plane.cloud.refusal = 'access denied';
  const { removal } = await model.remove('machine', '0', { force: true, noWait: true });
  await plane.settle();
  await plane.skip(CLOUD_GRACE);
  const progress = await model.call('removalProgress', { removal });
  expect(progress).toMatchObject({ done: true, leftovers: [{ lastError: 'access denied' }] });
  return { model, id: progress.leftovers[0].id };
}

/** Destroys a model at once, while its one machine is still being created. */
async function destroyedDuringCreation() {
  const model = await plane.addModel();
  const [asked, landing] = [Promise.withResolvers(), Promise.withResolvers()];
  plane.cloud.beforeCreate = () => {
    asked.resolve();
    return landing.promise;
  };
  await model.call('addMachines');
  await asked.promise;
  await model.call('destroyModel', { force: true, timeoutMs: 0 });
  const report = await model.untilDestruction(({ phase }) => phase === 'done');
  return { model, id: report.leftovers[0].id, land: landing.resolve };
}

test('is retried with backoff, feeds the alarm, and goes at once when retried by hand', async () => {
  const { model, id } = await refusedMachine();
  const delays = [];
  for (let round = 0; round < 3; round++) {
    await plane.skip(HOUR);
    delays.push(Date.parse((await leftovers())[0].nextRetry) - plane.context.now());
  }
  expect(delays[2]).toBeGreaterThan(3 * delays[0]);
  expect((await sweep(plane.context)).oldestLeftoverSeconds).toBeGreaterThanOrEqual(3 * 3600);

  plane.cloud.heal();
  await plane.client.call('retryLeftover', { id });
  await plane.settle();
  expect([await leftovers(), plane.cloud.heldFor(model.uuid)]).toEqual([[], []]);
  expect((await sweep(plane.context)).oldestLeftoverSeconds).toBe(0);
});

test('is seen by readers of its model, and forgotten only by its admins, with a record of where it was', async () => {
  const { model, id } = await refusedMachine();
  const bob = plane.clientFor(await plane.addUser('bob'));
  expect(await leftovers(bob)).toEqual([]);
  await expect(bob.call('forgetLeftover', { id })).rejects.toMatchObject({ code: 'not-found' });
  await model.call('grant', { user: 'bob', access: 'write' });
  expect(await leftovers(bob)).toHaveLength(1);
  await expect(bob.call('forgetLeftover', { id })).rejects.toMatchObject({ code: 'forbidden' });

  await plane.client.call('forgetLeftover', { id });
  expect(await leftovers()).toEqual([]);
  expect((await model.events()).at(-1).message).toContain(`/cloud/${id}`);
});

test('a resource whose creation lands after its model was removed is deleted', async () => {
  const { model, id, land } = await destroyedDuringCreation();
  const waiting = { id, location: `/cloud/${id}`, heldBy: expect.stringContaining('may still land') };
  expect(await leftovers()).toMatchObject([waiting]);
  expect((await plane.client.call('destruction', { model: model.uuid })).leftovers).toMatchObject([waiting]);
  expect((await model.events()).find(({ type }) => type === 'left-over').message).toMatch(
    new RegExp(`at /cloud/${id} .* may still land`),
  );
  land();
  await until(async () => expect(await leftovers()).toEqual([]));
  expect(plane.cloud.agentOf(model.uuid, '0')).toBeDefined();
  expect(plane.cloud.heldFor(model.uuid)).toEqual([]);
});

test('a resource whose creation lands after its leftover was forgotten is deleted', async () => {
  const { model, id, land } = await destroyedDuringCreation();
  await plane.client.call('forgetLeftover', { id });
  land();
  await until(async () => expect((await model.events()).at(-1).type).toBe('leftover-cleared'));
  expect(plane.cloud.heldFor(model.uuid)).toEqual([]);
});

test('a creation that failed is not taken for absent until it can no longer land', async () => {
  const model = await plane.addModel();
  let lateSpec;
  plane.cloud.beforeCreate = (spec) => {
    lateSpec = spec;
    throw new Error('timed out');
  };
  await model.call('addMachines');
  await plane.settle();
  expect((await model.status()).machines[0]['machine-status']).toMatchObject({
    current: 'provisioning error',
    message: 'timed out',
  });
  await model.remove('machine', '0');
  await plane.settle();
  expect((await model.status()).blockers).toMatchObject([
    { message: expect.stringContaining('may still land') },
  ]);

  plane.cloud.heal();
  await plane.cloud.create(lateSpec);
  await plane.skip(2 * MINUTE);
  expect([(await model.status()).machines, plane.cloud.heldFor(model.uuid)]).toEqual([{}, []]);
});

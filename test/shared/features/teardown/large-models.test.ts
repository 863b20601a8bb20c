// What can be counted of the benchmark's targets, and the shortcuts that only large models take.

import { randomBytes } from 'node:crypto';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { readStatus } from '../../../../shared/contract/api/paging.ts';
import { LIMITS } from '../../../../shared/contract/limits.ts';
import { DAY, MINUTE, SECOND } from '../../../../shared/contract/text/duration.ts';
import { advanceRemovals } from '../../../../shared/features/teardown/advance.ts';
import { runDestroyTask } from '../../../../shared/features/teardown/workflow.ts';
import { transact } from '../../../../shared/kernel/change.ts';
import { takeLease } from '../../../../shared/kernel/lease.ts';
import { units } from '../../../../shared/records/entities/unit.ts';
import { startHandDriven } from '../../../bench/support/hand-driven.ts';
import { until } from '../../../support/control-plane.ts';

const FORCED = { force: true, noWait: true };

let plane;
beforeAll(async () => {
  plane = await startHandDriven();
});
afterEach(() => expect(plane.errors).toEqual([]));
afterAll(() => plane.stop());

test('ten times the units take at most twelve times the table, and 1,000 go in at most 100 transitions', async () => {
  async function liveAndDie(size) {
    let model, transitions;
    const use = {
      deploy: await plane.tableUse(async () => (model = await plane.relate(size))),
      status: await plane.tableUse(() => model.status()),
      destroy: await plane.tableUse(async () => ({ transitions } = await plane.destroy(model, FORCED))),
    };
    const report = await plane.client.call('destruction', { model: model.uuid });
    expect([report.phase, report.leftoverCount, plane.cloud.heldFor(model.uuid)]).toEqual(['done', 0, []]);
    return { use, transitions };
  }
  const [small, large] = [await liveAndDie(100), await liveAndDie(1000)];
  for (const [phase, use] of Object.entries(large.use)) {
    for (const [name, count] of Object.entries(use))
      expect(count, `${name} of ${phase}`).toBeLessThanOrEqual(12 * small.use[phase][name]);
  }
  expect(large.use.status.calls).toBe(small.use.status.calls);
  expect(large.use.destroy.calls).toBeLessThan(1500);
  expect(large.transitions).toBeLessThanOrEqual(100);
});

test('a destroy that waits a day makes under 5,000 history events', async () => {
  const model = await plane.relate(1);
  const startedAt = plane.context.now();
  const { historyEvents } = await plane.destroy(model, { timeoutMs: DAY });
  expect((await model.call('destruction')).state).toBe('blocked');
  expect(plane.context.now() - startedAt).toBeGreaterThanOrEqual(DAY);
  expect(historyEvents).toBeLessThan(5000);
});

test('a destroy leaves its steps to a worker that is taking them, but not past its deadline', async () => {
  const model = await plane.relate(1);
  await model.call('destroyModel', { timeoutMs: MINUTE / 2 });
  await takeLease(plane.context, { kind: 'removal', model: model.uuid });
  const advance = (context) => runDestroyTask(context, 'advance', { model: model.uuid, attempt: 1 });
  const { writeUnits } = await plane.tableUse(async () =>
    expect((await advance(plane.context)).next).toBe('wait'),
  );
  expect(writeUnits).toBe(0);
  const late = { ...plane.context, now: () => plane.context.now() + MINUTE / 2 };
  expect(
    (await plane.tableUse(async () => expect((await advance(late)).next).toBe('give-up'))).writeUnits,
  ).toBeGreaterThan(0);
  await plane.doDueWork();
});

test('a model that takes longer to read than a run may last still gets its steps', async () => {
  const model = await plane.relate(1);
  await model.call('destroyModel', FORCED);
  // Each call to the table takes half a minute.
  const [start, calls] = [plane.context.now(), plane.store.used.calls];
  await advanceRemovals(
    { ...plane.context, now: () => start + 30_000 * (plane.store.used.calls - calls) },
    model.uuid,
  );
  expect((await model.call('destruction')).remaining.units).toBe(0);
  await plane.doDueWork();
});

test('a large destroy stops taking steps at its forced deadline, so that the model is removed on time', async () => {
  const model = await plane.relate(100);
  await model.call('destroyModel', { ...FORCED, timeoutMs: SECOND / 4 });
  const deadline = Date.parse((await model.call('destruction')).deadline);
  const asked = plane.context.now();
  await advanceRemovals(
    { ...plane.context, now: () => deadline - 200 + plane.context.now() - asked },
    model.uuid,
  );
  expect((await model.call('destruction')).remaining.units).toBeGreaterThan(0);
  await plane.doDueWork();
});

test('a machine that hangs, or is refused, keeps none of its group from being confirmed gone', async ({
  onTestFinished,
}) => {
  const model = await plane.relate(2);
  const [hanging, refused] = plane.cloud.heldFor(model.uuid).map(({ id }) => id);
  let release;
  const hang = new Promise((resolve) => (release = resolve));
  onTestFinished(() => void delete plane.cloud.delete);
  plane.cloud.delete = async ({ id }) => {
    if (id === refused) throw new Error('not today');
    if (id === hanging) await hang;
    plane.cloud.tagged.delete(id);
  };
  const destroying = plane.destroy(model, { force: true, timeoutMs: 0 });
  const leftovers = async () => (await plane.client.call('listLeftovers', {})).items;
  await until(async () => expect((await leftovers()).map(({ id }) => id)).toEqual([hanging, refused].sort()));
  release();
  await destroying;
  expect(await leftovers()).toMatchObject([
    { id: refused, lastError: 'not today', nextRetry: expect.any(String) },
  ]);
});

test('a status that is too large for a Lambda is compressed, or else read in smaller pages', async () => {
  const CLIENTS = 18;
  const model = await plane.relate(CLIENTS);
  const setMessages = async (messageOf) => {
    for (let number = 0; number < CLIENTS; number++) {
      await transact(plane.context, async (change) => {
        const key = units.key(model.uuid, `client/${number}`);
        const workload = { status: 'active', message: messageOf(), since: change.now };
        change.put(key, { ...(await change.get(key)), workload });
      });
    }
  };
  const read = async (limit) => {
    const pages = [];
    const reader = { call: (name, input) => pages.push(input.limit) && plane.client.call(name, input) };
    const { applications } = await readStatus(reader, model.name, limit);
    expect(Object.keys(applications.client.units)).toHaveLength(CLIENTS);
    return pages;
  };
  // Messages far past their limit stand in for thousands of units.
  await setMessages(() => 'x'.repeat(390_000));
  expect(await read(undefined)).toEqual([LIMITS.statusPageSize]);
  await setMessages(() => randomBytes(290_000).toString('base64'));
  expect(await read(64)).toEqual([64, 8, 8, 8, 8, 8, 8]);
});

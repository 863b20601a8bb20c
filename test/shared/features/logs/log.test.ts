import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { LIMITS, MIB } from '../../../../shared/contract/limits.ts';
import { MINUTE } from '../../../../shared/contract/text/duration.ts';
import { jsonBytes } from '../../../../shared/contract/text/exact-json.ts';
import { readItems } from '../../../../shared/kernel/store/reading.ts';
import { logBatches } from '../../../../shared/records/entities/log.ts';
import { charm, startControlPlane } from '../../../support/control-plane.ts';

let plane;
beforeAll(async () => {
  plane = await startControlPlane();
});
afterAll(() => plane.stop());

/** app/0 is on machine 0, and app/1 on machine 1. */
async function deployed(config = {}) {
  const model = await plane.addModel(config);
  await model.deploy('app', charm(), { units: 2 });
  const lineOf = (fields) => ({
    time: new Date(plane.context.now()).toISOString(),
    level: 'INFO',
    source: 'install',
    message: 'text',
    ...fields,
  });
  const ship = (machine, lines, batch = randomUUID()) =>
    model.agent(machine).client.call('shipLog', { batch, lines: lines.map(lineOf) });
  return {
    ...model,
    ship,
    /** Each batch is nearly as large as one may be, and its lines start with its number. */
    async flood(machine, batches) {
      for (let batch = 0; batch < batches; batch++)
        await ship(
          machine,
          Array(45).fill({ unit: `app/${machine}`, message: `${batch} `.padEnd(4000, 'x') }),
        );
      await plane.settle();
    },
    read: async (query = {}) => (await model.call('readLog', query)).items,
    storedBytes: async () =>
      (await readItems(plane.context.store, logBatches.range(model.uuid))).reduce(
        (sum, { json }) => sum + json.length,
        0,
      ),
  };
}

test('stores a batch once, however often it is sent', async () => {
  const model = await deployed();
  const lines = (...levels) => levels.map((level) => ({ level, message: level }));
  const batch = randomUUID();
  await model.ship(0, lines('DEBUG', 'ERROR'), batch);
  await model.ship(0, lines('DEBUG', 'ERROR'), batch);
  await model.ship(0, lines('INFO'));
  const read = async (query) => (await model.read(query)).map(({ message }) => message);
  expect(await read({})).toEqual(['DEBUG', 'ERROR', 'INFO']);
  expect(await read({ order: 'newest-first', level: 'INFO' })).toEqual(['INFO', 'ERROR']);
  expect(await read({ cursor: (await model.call('readLog', { limit: 1 })).next })).toEqual(['INFO']);
});

test("refuses a line of another machine's unit, and files one of a unit that never was under the machine", async () => {
  const model = await deployed();
  await expect(model.ship(1, [{ unit: 'app/1' }, { unit: 'app/0' }])).rejects.toMatchObject({
    code: 'forbidden',
    message: 'cannot ship the log: unit app/0 is not on machine 1',
  });
  await model.ship(1, [{ unit: 'app/2' }]);
  expect((await model.read()).map(({ machine, unit, message }) => [machine, unit, message])).toEqual([
    ['1', undefined, 'app/2: text'],
  ]);
});

test('keeps the last lines of a unit that was forced away under its name', async () => {
  const model = await deployed();
  await model.call('addUnits', { application: 'app', count: 1, to: ['0'] });
  await model.ship(0, [{ unit: 'app/2' }]);
  await model.remove('unit', 'app/2', { force: true, noWait: true });
  await expect.poll(async () => (await model.status()).applications.app.units['app/2']).toBeUndefined();
  await model.ship(0, [{ unit: 'app/2' }]);
  expect(await model.read({ unit: 'app/2' })).toHaveLength(2);
});

test("keeps a line's time only if it lies between the machine's previous line and its arrival", async () => {
  const model = await deployed();
  const written = new Date(plane.context.now()).toISOString();
  await plane.skip(MINUTE);
  const arrival = plane.context.now();
  const forged = ['2001-01-01T00:00:00.000Z', '2999-01-01T00:00:00.000Z', written];
  for (const time of [written, ...forged]) await model.ship(0, [{ time }]);
  const [late, ...others] = (await model.read()).map(({ time }) => time);
  expect(late).toBe(written);
  expect(
    others.map(Date.parse).filter((time) => time >= arrival && time <= plane.context.now()),
  ).toHaveLength(3);
});

test('holds a unit to its rate, says so, and leaves other units their own', async () => {
  const model = await deployed();
  const startedAt = plane.context.now();
  await model.flood(0, 30);
  const earned = 2 * LIMITS.logBytesPerSecond * ((plane.context.now() - startedAt) / 1000);
  const lines = await model.read({ unit: 'app/0', limit: 1000, order: 'newest-first' });
  expect(await model.storedBytes()).toBeLessThan(2 * LIMITS.logBurstBytes + earned + jsonBytes(lines[0]) * 3);
  expect((await model.read({ level: 'WARNING', order: 'newest-first' }))[0].message).toMatch(
    /^dropped \d+ log lines that came faster/,
  );
  await model.ship(1, [{ unit: 'app/1' }]);
  expect(await model.read({ unit: 'app/1', order: 'newest-first' })).toHaveLength(1);
});

test('keeps a log within its size by dropping the oldest lines, also when the size is lowered', async () => {
  const model = await deployed({ 'model-logs-size': '3M' });
  await model.flood(0, 20);
  const numberOf = async (order) => Number.parseInt((await model.read({ order, limit: 1 }))[0].message, 10);
  expect(await model.storedBytes()).toSatisfy((bytes) => bytes > 2.5 * MIB && bytes <= 3 * MIB);
  expect([await numberOf('oldest-first'), await numberOf('newest-first')]).toEqual([5, 19]);

  await model.call('setModelConfig', { set: { 'model-logs-size': '1M' } });
  await plane.settle();
  expect(await model.storedBytes()).toBeLessThanOrEqual(MIB);
  expect(await numberOf('newest-first')).toBe(19);
});

test('keeps 20 MiB by default, and refuses a size that is none', async () => {
  const model = await plane.addModel();
  expect((await model.call('setModelConfig', {}))['model-logs-size'].value).toBe('20M');
  for (const size of ['0', 'much', '1T']) {
    await expect(model.call('setModelConfig', { set: { 'model-logs-size': size } })).rejects.toThrow(
      'option "model-logs-size": it must be a size from 1 MiB to 256 MiB',
    );
  }
});

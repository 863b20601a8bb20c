import { randomUUID } from 'node:crypto';
import { beforeAll, expect, test } from 'vitest';
import { transact } from '../../../../shared/kernel/change.ts';
import { marks } from '../../../../shared/kernel/marks.ts';
import { Collection, encode, STORED_FORMAT } from '../../../../shared/kernel/store/collection.ts';
import { eraseBatch, readOne, readPage, readRange } from '../../../../shared/kernel/store/reading.ts';
import { ConflictError, MAX_WRITES, type Store } from '../../../../shared/kernel/store/store.ts';
import { Transaction } from '../../../../shared/kernel/store/transaction.ts';
import { Trace } from '../../../../shared/kernel/trace.ts';

const fresh = () => new Collection(randomUUID());
const put = (key, value, expected = 'anything') => ({
  action: 'put',
  key,
  item: encode(key, value, `v${value}`),
  expect: expected,
});

/** What the controller relies on in any store. `open` is called once, and the store may hold other records. */
export function storeContract(open: () => Store | Promise<Store>) {
  let store, context;
  const begin = () => new Transaction(store, randomUUID);
  const save = (key, value) =>
    transact(context, async (change) => {
      await change.get(key);
      change.put(key, value);
    });

  beforeAll(async () => {
    store = await open();
    context = {
      store,
      now: Date.now,
      newId: randomUUID,
      afterCommit: async () => {},
      trace: new Trace(),
      log: { warn() {} },
      bus: { announce: async () => {} },
    };
  });

  const conditions = [
    ['absent', undefined, true],
    ['absent', 1, false],
    ['present', undefined, false],
    ['present', 1, true],
    [{ version: 'v1' }, undefined, false],
    [{ version: 'v1' }, 1, true],
    [{ version: 'v1' }, 2, false],
  ];

  test.each(['put', 'delete', 'check'])(
    'holds a %s to its condition, alone or in a transaction',
    async (action) => {
      for (const [expected, stored, holds] of conditions) {
        for (const others of [0, 1]) {
          const things = fresh();
          const key = things.key('a');
          if (stored) await store.write([put(key, stored)]);
          const writes = [action === 'put' ? put(key, 3, expected) : { action, key, expect: expected }];
          if (others) writes.push(put(things.key('b'), 4));

          const refusal = await store.write(writes).catch((error) => error.name);

          const after = holds
            ? [{ put: 3, delete: undefined, check: stored }[action], others && 4]
            : [stored];
          expect({ expected, stored, refusal, after: await readRange(store, things.range()) }).toEqual({
            expected,
            stored,
            refusal: holds ? undefined : 'ConflictError',
            after: after.filter(Boolean),
          });
        }
      }
    },
  );

  test('lists a prefix in either order, from a key that need not exist', async () => {
    const things = fresh();
    await store.write(['b#10', 'a', 'b#2', 'b-', 'b#B', 'b#a', 'c'].map((id) => put(things.key(id), id)));
    const list = async (more) =>
      (await store.query({ ...things.range('b#'), ...more })).items.map(({ sk }) => sk);

    expect(await list({})).toEqual(['b#10', 'b#2', 'b#B', 'b#a']);
    expect(await list({ after: 'b#2' })).toEqual(['b#B', 'b#a']);
    expect(await list({ after: 'b#3', limit: 1 })).toEqual(['b#B']);
    expect(await list({ descending: true, limit: 3 })).toEqual(['b#a', 'b#B', 'b#2']);
    expect(await list({ descending: true, after: 'b#3' })).toEqual(['b#2', 'b#10']);
  });

  test('refuses a transaction that names too many items, or one item twice', async () => {
    const things = fresh();
    const many = Array.from({ length: MAX_WRITES + 1 }, (_, index) => put(things.key(`${index}`), index));
    await expect(store.write(many)).rejects.toMatchObject({ code: 'too-large' });
    await expect(store.write([many[0], many[0]])).rejects.toThrow('multiple operations on one item');
    expect(await readRange(store, things.range())).toEqual([]);
  });

  test('writes nothing when one record that it wrote has changed', async () => {
    const things = fresh();
    await save(things.key('a'), 1);
    const late = begin();
    late.put(things.key('a'), (await late.get(things.key('a'))) + 1);
    late.put(things.key('b'), 'new');
    await save(things.key('a'), 10);

    await expect(late.commit()).rejects.toThrow(ConflictError);
    expect(await readRange(store, things.range())).toEqual([10]);
  });

  test.each([
    ['changed', 'alive', (key) => save(key, 'dying')],
    ['deleted', 'alive', (key) => store.erase([key])],
    ['created', undefined, (key) => save(key, 'new')],
  ])('writes nothing when a guarded record is %s', async (_, before, interfere) => {
    const things = fresh();
    const parent = things.key('parent');
    if (before) await save(parent, before);
    const late = begin();
    await late.get(parent);
    late.guard(parent);
    late.put(things.key('child'), 1);
    await interfere(parent);

    await expect(late.commit()).rejects.toThrow(ConflictError);
    expect(await readOne(store, things.key('child'))).toBeUndefined();
  });

  test('refuses to overwrite a record that it did not read', async () => {
    const key = fresh().key('a');
    await save(key, 1);
    const blind = begin();
    blind.put(key, 2);
    await expect(blind.commit()).rejects.toThrow(ConflictError);
  });

  test('keeps the version of a record that is written unchanged', async () => {
    const key = fresh().key('a');
    await save(key, { same: true });
    const [before] = await store.get([key]);
    await save(key, { same: true });
    expect(await store.get([key])).toEqual([before]);
  });

  test('gives a new version to a record that is touched, even if it is then written unchanged', async () => {
    const key = fresh().key('a');
    await save(key, { same: true });
    const [before] = await store.get([key]);
    await transact(context, async (change) => {
      const value = await change.get(key);
      change.touch(key);
      change.put(key, value);
    });
    const [after] = await store.get([key]);
    expect(after.json).toBe(before.json);
    expect(after.version).not.toBe(before.version);
  });

  test('loses no update among racing writers', async () => {
    const key = fresh().key('counter');
    const add = () =>
      transact(context, async (change) => change.put(key, ((await change.get(key)) ?? 0) + 1));
    await Promise.all(Array.from({ length: 6 }, add));
    expect(await readOne(store, key)).toBe(6);
  });

  test('commits a change and its mark even when the bus is down', async () => {
    const key = fresh().key('a');
    const model = randomUUID();
    const bus = { announce: () => Promise.reject(new Error('down')) };
    await transact({ ...context, bus }, async (change) => {
      change.put(key, 1);
      change.markDue({ kind: 'removal', model });
    });
    expect(await readOne(store, key)).toBe(1);
    expect(await readRange(store, marks.range(model))).toMatchObject([{ work: { kind: 'removal', model } }]);
  });

  test('notices that records read apart never held those values together', async () => {
    const things = fresh();
    const keys = [things.key('a'), things.key('b')];
    await save(keys[0], 1);
    const reader = begin();
    await reader.prefetch(keys);
    await reader.confirmUnchanged(keys);
    await save(keys[1], 2);
    await expect(reader.confirmUnchanged(keys)).rejects.toThrow(ConflictError);
  });

  test('notices the same of records that it listed, a deleted one too', async () => {
    const things = fresh();
    const keys = [things.key('a'), things.key('b')];
    for (const key of keys) await save(key, 1);
    const reader = begin();
    await reader.list(things.range());
    await save(things.key('unrelated'), 1);
    await reader.confirmUnchanged(keys);
    await store.erase([keys[1]]);
    await expect(reader.confirmUnchanged(keys)).rejects.toThrow(ConflictError);
  });

  test('reads, pages and erases past the limits of one request', async () => {
    const things = fresh();
    const ids = Array.from({ length: 150 }, (_, index) => String(index).padStart(3, '0'));
    for (const part of [ids.slice(0, 75), ids.slice(75)]) {
      const writer = begin();
      for (const id of part) writer.put(things.key(id), id.padEnd(10_000));
      await writer.commit();
    }
    expect(await store.get([...ids, '000', 'absent'].map((id) => things.key(id)))).toHaveLength(150);
    expect((await readRange(store, things.range())).map((text) => text.trim())).toEqual(ids);
    const page = await readPage(store, things.range('1'), { cursor: '47', limit: 5 });
    expect(page.items.map((text) => text.trim())).toEqual(['148', '149']);

    while (!(await eraseBatch(store, things.range())));
    expect(await readRange(store, things.range())).toEqual([]);
  });

  test('refuses an item over the size limit, counted in bytes', async () => {
    await expect(save(fresh().key('a'), 'é'.repeat(210 * 1024))).rejects.toMatchObject({ code: 'too-large' });
  });

  test('refuses to read what a newer release stored', async () => {
    const key = fresh().key('a');
    await store.write([
      { action: 'put', key, item: { ...encode(key, 1, 'v'), format: STORED_FORMAT + 1 }, expect: 'absent' },
    ]);
    await expect(readOne(store, key)).rejects.toThrow(
      `a newer Wisp stored it, in format ${STORED_FORMAT + 1}`,
    );
  });
}

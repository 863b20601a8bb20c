import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { saveBag } from '../../../../../shared/features/relations/bags.ts';
import { transact } from '../../../../../shared/kernel/change.ts';
import { readItems, readOne, readRange } from '../../../../../shared/kernel/store/reading.ts';
import { bagKey, bags, seenPages } from '../../../../../shared/records/entities/relation-data.ts';
import { saveUnit, units } from '../../../../../shared/records/entities/unit.ts';
import { startHandDriven } from '../../../../bench/support/hand-driven.ts';

let plane;
beforeAll(async () => {
  plane = await startHandDriven();
});
afterEach(() => expect(plane.errors).toEqual([]));
afterAll(() => plane.stop());

function editBag(model, unit, changes) {
  return transact(plane.context, async (change) => {
    const bag = await change.get(bagKey(model.uuid, 0, unit));
    saveBag(change, model.uuid, 0, { ...bag, ...changes, version: bag.version + 1 });
  });
}

describe('in a large relation', () => {
  const CLIENTS = 60;
  let model;
  beforeAll(async () => {
    model = await plane.relate(CLIENTS);
  });

  const trace = (hooks) =>
    hooks.flatMap(({ name, remoteUnit }) =>
      remoteUnit ? `${name.replace('db-relation-', '')} ${remoteUnit}` : [],
    );
  const arrival = (number) => [`joined client/${number}`, `changed client/${number}`];
  const everyone = Array.from({ length: CLIENTS }, (_, number) => number);

  test('a unit hears of each counterpart in order, from two readings of them all', async ({
    onTestFinished,
  }) => {
    const { store } = plane;
    const query = store.query.bind(store);
    let listings = 0;
    onTestFinished(() => void delete store.query);
    store.query = (range) => {
      if (range.prefix.startsWith('bag#')) listings++;
      return query(range);
    };
    await plane.runHooks(model.uuid, 'server/0', 'start');
    expect(trace(await plane.runHooks(model.uuid, 'server/0'))).toEqual(everyone.flatMap(arrival));
    expect(listings).toBeLessThanOrEqual(2);
  });

  test('a unit that is working through its backlog misses nothing that happens meanwhile', async () => {
    const hear = async (last) => trace(await plane.runHooks(model.uuid, 'server/1', last));
    const heard = [];
    while (!heard.includes('changed client/2')) heard.push(...(await hear('db-relation-changed')));
    await editBag(model, 'client/0', { data: { news: 'yes' } });
    await editBag(model, 'client/1', { member: false });
    await editBag(model, 'client/30', { member: false });
    heard.push(...(await hear()));
    const arrivals = everyone.filter((number) => number !== 30).flatMap(arrival);
    expect(heard.filter((hook) => hook !== 'departed client/1')).toEqual([...arrivals, 'changed client/0']);
    expect(heard).toContain('departed client/1');
  });
});

describe('with more counterparts than a record keeps versions for', () => {
  const CLIENTS = 330;
  const everyone = Array.from({ length: CLIENTS }, (_, number) => `client/${number}`);
  let model;
  const hear = async (unit, last) =>
    (await plane.runHooks(model.uuid, unit, last)).filter(({ remoteUnit }) => remoteUnit);
  const trace = (hooks) =>
    hooks.map(({ name, remoteUnit }) => `${name.slice('db-relation-'.length)} ${remoteUnit}`);
  const pages = () => readItems(plane.store, seenPages.range(model.uuid));

  test('each is heard of once, and the record stays small', async () => {
    model = await plane.relate(CLIENTS);
    const hooks = await hear('server/0');
    expect(trace(hooks)).toEqual(everyone.flatMap((name) => [`joined ${name}`, `changed ${name}`]));
    expect(hooks[2 * 199].relations[0]).toMatchObject({ members: everyone.slice(0, 200) });
    expect(hooks.at(-1).relations[0]).toMatchObject({ members: [], memberSpans: [[0, CLIENTS - 1]] });
    const { relations } = await readOne(plane.store, units.key(model.uuid, 'server/0'));
    expect(Object.keys(relations[0].seen).length).toBeLessThanOrEqual(201);
    expect(await pages()).not.toEqual([]);
  });

  test('one that was filed can change, leave and come back', async () => {
    await editBag(model, 'client/7', { data: { news: 'yes' } });
    await editBag(model, 'client/150', { member: false });
    const hooks = await hear('server/0');
    expect(trace(hooks)).toEqual(['departed client/150', 'changed client/7']);
    const spans = [
      [0, 149],
      [151, CLIENTS - 1],
    ];
    expect(hooks.map(({ relations }) => relations[0].memberSpans)).toEqual([spans, spans]);
    await editBag(model, 'client/150', { member: true });
    expect(trace(await hear('server/0'))).toEqual(['joined client/150', 'changed client/150']);
    expect(await hear('server/0')).toEqual([]);
  });

  test('a record that holds every version itself is filed without a hook being repeated', async () => {
    await hear('server/1', 'start');
    const versions = (await readRange(plane.store, bags.range(model.uuid, '0#client/'))).map(
      ({ owner, version }) => [owner, version],
    );
    await transact(plane.context, async (change) => {
      const unit = await change.get(units.key(model.uuid, 'server/1'));
      unit.relations[0].seen = Object.fromEntries(versions);
      saveUnit(change, model.uuid, unit);
    });
    await editBag(model, 'client/9', { data: { news: 'yes' } });
    expect(trace(await hear('server/1'))).toEqual(['changed client/9']);
    const { relations } = await readOne(plane.store, units.key(model.uuid, 'server/1'));
    expect(relations[0]).toMatchObject({ filed: { spans: [[0, CLIENTS - 1]] } });
    expect(Object.keys(relations[0].seen)).toEqual(['client/9']);
  });

  test('the end of the relation departs each of them, and deletes the pages', async () => {
    const target = { kind: 'relation', id: 0 };
    await model.call('remove', { target });
    await plane.doDueWork();
    expect(trace(await hear('server/0'))).toEqual(everyone.map((name) => `departed ${name}`));
    await model.call('remove', { target, force: true, noWait: true });
    await plane.doDueWork();
    expect(await pages()).toEqual([]);
  });
});

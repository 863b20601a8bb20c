import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { HOUR } from '../../../../shared/contract/text/duration.ts';
import { transact } from '../../../../shared/kernel/change.ts';
import { markKey, marks } from '../../../../shared/kernel/marks.ts';
import { readRange } from '../../../../shared/kernel/store/reading.ts';
import { charm, startControlPlane } from '../../../support/control-plane.ts';
import { MemoryStore } from '../../../support/memory-store.ts';
import { FAILS } from '../../../support/played-agent.ts';

const CLUSTERED = charm({ peers: { ring: 'ring' } });

let plane;
beforeAll(async () => {
  plane = await startControlPlane({ store: new MemoryStore() });
});
afterAll(() => plane.stop());

async function deployed(description, options = {}) {
  const model = await plane.addModel({ 'automatically-retry-hooks': false });
  await model.deploy('app', description, options);
  await model.runHooks();
  const refresh = async (next) => {
    const upload = await plane.upload(model.name);
    const replacement = { upload, description: next, origin: { source: 'local' } };
    return model.call('refresh', { application: 'app', charm: replacement });
  };
  const relations = async () => ((await model.status()).relations ?? []).map(({ id, life }) => [id, life]);
  return { ...model, refresh, relations };
}

/** Runs `rival` between the reads and the commit of the next change that writes the charm's description. */
function beforeRefreshCommits(rival) {
  const { store } = plane.context;
  store.write = async (writes) => {
    if (writes.some(({ key, action }) => action === 'put' && key.sk === 'description#app')) {
      delete store.write;
      await rival();
    }
    return MemoryStore.prototype.write.call(store, writes);
  };
}

describe('a peer relation whose endpoint a refresh drops', () => {
  const failsToDepart = (unit, { name }) =>
    unit === 'app/1' && name.endsWith('departed') ? FAILS : undefined;

  test('ends once each unit has seen the others depart', async () => {
    const model = await deployed(CLUSTERED, { units: 2 });
    await model.refresh(charm());
    expect(await model.runHooks()).toEqual({
      'app/0': 'upgrade-charm config-changed ring-relation-departed(app/1)',
      'app/1': 'upgrade-charm config-changed ring-relation-departed(app/0)',
    });
    expect(await model.relations()).toEqual([]);
  });

  test('ends once its only unit is out of the hook that it was in', async () => {
    const model = await deployed(charm());
    await model.refresh(CLUSTERED);
    await (await model.agent(0).begin('app/0')).finish();
    const { hook, finish } = await model.agent(0).begin('app/0');
    expect(hook.name).toBe('ring-relation-created');
    await model.refresh(charm());
    await plane.settle();
    await finish();
    await plane.settle();
    expect(await model.relations()).toEqual([]);
  });

  test('names the hook that holds it, and can be forced as a live one cannot', async () => {
    const model = await deployed(CLUSTERED, { units: 2 });
    const force = () => model.remove('relation', 0, { force: true, noWait: true });
    await expect(force()).rejects.toThrow('relation 0 is a peer relation');
    await model.refresh(charm());
    await model.runHooks(undefined, failsToDepart);
    const command = `wisp remove-relation -m ${model.name} 0 --force`;
    const [tree] = (await model.call('why')).trees;
    expect(tree).toMatchObject({
      entity: { kind: 'relation', id: '0' },
      commands: [command],
      causes: [{ entity: { id: 'app/1' }, reason: 'hook-failed', hook: 'ring-relation-departed' }],
    });

    const { removal } = await model.remove('relation', 0);
    expect(await model.call('removalProgress', { removal })).toMatchObject({ done: false, remaining: 1 });
    await force();
    await plane.settle();
    expect(await model.relations()).toEqual([]);
    expect((await model.status()).applications.app.units['app/1']['workload-status'].current).not.toBe(
      'error',
    );
  });

  test.each([
    ['as it was', CLUSTERED],
    ['with another interface', charm({ peers: { ring: 'other' } })],
  ])('is left before a unit enters the one that a refresh back brings, %s', async (_, back) => {
    const model = await deployed(CLUSTERED, { units: 2 });
    await model.refresh(charm());
    await model.refresh(back);
    const seen = new Set();
    const traces = await model.runHooks(undefined, (_, { relations }) => {
      seen.add(relations.map(({ id }) => id).join());
    });
    expect([...seen]).toEqual(['0', '1']);
    expect(traces['app/0']).toMatch(/ring-relation-departed\(app\/1\) ring-relation-created/);
    expect(await model.relations()).toEqual([[1, 'alive']]);
  });

  test("does not excuse dropping another relation that has since taken its endpoint's name", async () => {
    const model = await deployed(CLUSTERED, { units: 2 });
    await model.deploy('web', charm({ requires: { ring: 'kv' } }), { units: 0 });
    await model.refresh(charm());
    await model.refresh(charm({ provides: { ring: 'kv' } }));
    await model.call('integrate', { endpoints: ['web', 'app'] });
    await expect(model.refresh(charm())).rejects.toThrow('would break relation "web:ring app:ring"');
  });

  test('ends at the first sweep after an upgrade, if 0.1.0 left it with no hook owed and no work marked', async () => {
    const model = await deployed(CLUSTERED, { units: 2 });
    await model.refresh(charm());
    await plane.settle();
    plane.faults.dropEvents = true;
    for (const machine of [0, 1]) await model.agent(machine).runDueHooks();
    const { store } = plane.context;
    await store.erase((await readRange(store, marks.range())).map(markKey));
    const old = { id: 'old', work: { kind: 'housekeeping' }, dueAt: plane.context.now() + HOUR, failures: 0 };
    await transact(plane.context, async (change) => change.put(markKey(old), old));
    plane.faults.dropEvents = false;
    expect(await model.relations()).toEqual([[0, 'dying']]);

    await plane.skip(0);
    expect(await model.relations()).toEqual([]);
    await plane.skip(HOUR);
    const left = await readRange(store, marks.range());
    expect(left.filter(({ work }) => work.kind === 'housekeeping')).toHaveLength(1);
  });
});

describe('a refresh is refused when, just before it commits,', () => {
  test('the endpoint that it drops is offered', async () => {
    const model = await deployed(charm({ provides: { db: 'kv' } }), { units: 0 });
    beforeRefreshCommits(() => model.call('addOffer', { application: 'app', endpoints: ['db'] }));
    await expect(model.refresh(charm())).rejects.toThrow('endpoint "db", which offer "app" shares');
  });

  test('the storage that it drops is added, or attached', async () => {
    const model = await deployed(charm({ storage: [{ name: 'data', minimumCount: 0 }] }));
    beforeRefreshCommits(() => model.call('addStorage', { unit: 'app/0', storage: [{ name: 'data' }] }));
    await expect(model.refresh(charm())).rejects.toThrow('drops storage "data", which app/0 uses');

    await model.call('detachStorage', { storage: 'data/0' });
    await model.runHooks();
    beforeRefreshCommits(() => model.call('attachStorage', { unit: 'app/0', storage: 'data/0' }));
    await expect(model.refresh(charm())).rejects.toThrow('drops storage "data", which app/0 uses');
  });
});

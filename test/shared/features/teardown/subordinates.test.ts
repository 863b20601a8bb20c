import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { charm, startControlPlane } from '../../../support/control-plane.ts';
import { MemoryStore } from '../../../support/memory-store.ts';
import { destroyWithoutTrace, effectsOf, failing, isDone, NOW, outline } from './removing.ts';

let plane, model;
beforeAll(async () => {
  plane = await startControlPlane({ store: new MemoryStore() });
});
afterEach(() => destroyWithoutTrace(plane, model));
afterAll(() => plane.stop());

describe('a subordinate', () => {
  async function withSubordinate() {
    model = await plane.addModel();
    await model.deploy('app', charm(), { units: 2 });
    await model.deploy('logs', charm({ container: { host: 'juju-info' } }));
    await model.call('integrate', { endpoints: ['app', 'logs'] });
    return model.runHooks();
  }

  test('appears beside each principal, sees only that one, and dies with its relation', async () => {
    const traces = await withSubordinate();
    expect(traces['app/1']).toBe('install leader-settings-changed config-changed start');
    expect(traces['logs/1']).toBe(
      'install host-relation-created leader-settings-changed config-changed start host-relation-joined(app/1) host-relation-changed(app/1)',
    );
    await expect(model.remove('unit', 'logs/0')).rejects.toThrow('is a subordinate of app/0');

    const request = await model.remove('relation', ['app', 'logs']);
    expect(effectsOf(request)).toEqual(['remove relation 0', 'remove unit logs/0', 'remove unit logs/1']);
    expect(await model.runHooks()).toEqual({
      'logs/0': 'host-relation-departed(app/0) host-relation-broken stop remove',
      'logs/1': 'host-relation-departed(app/1) host-relation-broken stop remove',
    });
    expect(await isDone(model, request)).toBe(true);
  });

  test('that is still dying is replaced only once it has gone', async () => {
    await withSubordinate();
    await model.remove('relation', 0);
    await model.runHooks(undefined, failing(/logs\/0 stop/));
    await model.call('integrate', { endpoints: ['app', 'logs'] });
    await model.runHooks(undefined, failing(/logs\/0 stop/));
    const beside = async () =>
      Object.keys((await model.status()).applications.app.units['app/0'].subordinates);
    expect(await beside()).toEqual(['logs/0']);
    await model.remove('unit', 'logs/0', NOW);
    await model.runHooks();
    expect(await beside()).toEqual(['logs/3']);
  });

  test("keeps its storage when its principal's is destroyed", async () => {
    model = await plane.addModel();
    await model.deploy('app');
    await model.deploy('logs', charm({ container: { host: 'juju-info' }, storage: [{ name: 'spool' }] }));
    await model.call('integrate', { endpoints: ['app', 'logs'] });
    await model.runHooks();
    expect(effectsOf(await model.remove('application', 'app', NOW, { destroyStorage: true }))).toContain(
      'detach storage spool/0',
    );
    await plane.settle();
    expect((await model.status()).storage.storage['spool/0'].status.current).toBe('detached');
  });

  test('holds up its principal, and is forced with it', async () => {
    await withSubordinate();
    await model.remove('unit', 'app/0');
    await model.runHooks(undefined, failing(/logs\/0 host-relation-broken/));
    expect(outline((await model.call('why')).trees)).toEqual([
      'unit app/0: waiting',
      ' unit logs/0: hook-failed',
    ]);
    const request = await model.remove('unit', 'app/0', NOW);
    await plane.settle();
    expect(await isDone(model, request)).toBe(true);
  });
});

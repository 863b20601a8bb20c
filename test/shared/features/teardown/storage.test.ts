import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { charm, startControlPlane } from '../../../support/control-plane.ts';
import { destroyWithoutTrace, effectsOf, failing, NOW, outline, skippedHooks } from './removing.ts';

let plane, model;
beforeAll(async () => {
  plane = await startControlPlane();
});
afterEach(() => destroyWithoutTrace(plane, model));
afterAll(() => plane.stop());

describe('storage', () => {
  const stateOf = async (id) => (await model.status()).storage?.storage[id]?.status.current;

  test('outlives its unit, and a new unit can take it', async () => {
    model = await plane.addModel();
    await model.deploy('app', charm({ storage: [{ name: 'data', maximumCount: 1 }] }));
    await model.runHooks();
    await expect(model.call('detachStorage', { storage: 'data/0' })).rejects.toThrow(
      'needs at least 1 instance',
    );
    await expect(model.call('addStorage', { unit: 'app/0', storage: [{ name: 'data' }] })).rejects.toThrow(
      'at most 1',
    );
    expect(effectsOf(await model.remove('unit', 'app/0'))).toContain('detach storage data/0');
    await model.runHooks();
    expect(await stateOf('data/0')).toBe('detached');

    await model.call('addUnits', { application: 'app', attachStorage: ['data/0'] });
    await model.runHooks();
    expect(Object.keys((await model.status()).storage.storage)).toEqual(['data/0']);
    expect(await stateOf('data/0')).toBe('attached');
  });

  test('is added, detached, attached elsewhere and released', async () => {
    model = await plane.addModel();
    await model.deploy('app', charm({ storage: [{ name: 'data', minimumCount: 0 }] }), { units: 2 });
    await model.runHooks();
    await model.call('addStorage', { unit: 'app/0', storage: [{ name: 'data' }] });
    expect(await model.runHooks()).toEqual({ 'app/0': 'data-storage-attached' });
    await expect(model.remove('storage', 'data/0', {}, { choice: 'destroy' })).rejects.toThrow(
      'is attached to app/0',
    );
    await model.call('detachStorage', { storage: 'data/0' });
    expect(await model.runHooks()).toEqual({ 'app/0': 'data-storage-detaching' });
    await model.call('attachStorage', { unit: 'app/1', storage: 'data/0' });
    expect(await model.runHooks()).toEqual({ 'app/1': 'data-storage-attached' });

    const { plan } = await model.remove('storage', 'data/0', NOW, { choice: 'release' });
    await plane.settle();
    expect(await skippedHooks(model)).toEqual({ 'app/1': ['data-storage-detaching for data/0'] });
    expect(await stateOf('data/0')).toBeUndefined();
    expect([...plane.cloud.released.values()].map(({ details }) => details.location)).toContain(
      plan.effects[0].detail,
    );
  });

  test("is destroyed only after its unit's last hook, and that is put on record", async () => {
    model = await plane.addModel();
    await model.deploy('app', charm({ storage: [{ name: 'data' }] }));
    await model.runHooks();
    await model.remove('unit', 'app/0', {}, { destroyStorage: true });
    await model.runHooks(undefined, failing(/stop/));
    expect((await model.status()).storage.storage['data/0'].status.message).toBe(
      'to be destroyed with its data',
    );
    const { details } = plane.cloud.heldFor(model.uuid).find(({ kind }) => kind === 'volume');
    for (const [kind, id] of [
      ['storage', 'data/0'],
      ['machine', '0'],
    ]) {
      expect(outline((await model.call('why', { kind, id })).trees)).toEqual(['unit app/0: hook-failed']);
    }

    expect(effectsOf(await model.remove('unit', 'app/0', NOW))).toContain('destroy storage data/0');
    await plane.settle();
    expect((await model.events()).find(({ type }) => type === 'destroyed')).toMatchObject({
      flags: ['--force', '--no-wait', '--destroy-storage'],
      message: expect.stringContaining(details.location),
    });
  });
});

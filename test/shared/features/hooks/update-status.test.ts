import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { MINUTE } from '../../../../shared/contract/text/duration.ts';
import { charm, startControlPlane } from '../../../support/control-plane.ts';
import { FAILS } from '../../../support/played-agent.ts';
import { changeConfig, deployed, inHook, unitStatus } from '../agents/in-hook.ts';

let plane;
beforeAll(async () => {
  plane = await startControlPlane();
});
afterAll(() => plane.stop());

describe('update-status', () => {
  const EVERY_5M = { 'update-status-hook-interval': '5m' };

  test('runs once an interval when nothing else is due, and not for a dying unit', async () => {
    const model = await deployed(plane, {}, EVERY_5M);
    await plane.skip(4 * MINUTE);
    await (await inHook(model)).finish();
    const { hook, askAgainInMs } = await model.agent(0).begin('app/0');
    expect([hook, askAgainInMs > 0, askAgainInMs <= MINUTE]).toEqual([undefined, true, true]);
    await plane.skip(20 * MINUTE);
    await changeConfig(model);
    expect(await model.runHooks()).toEqual({ 'app/0': 'config-changed update-status' });
    await plane.skip(5 * MINUTE);
    await model.remove('unit', 'app/0');
    expect(await model.runHooks()).toEqual({ 'app/0': 'stop remove' });
  });

  test('writes one item to begin and one to end, wakes nobody and leaves no history', async () => {
    const model = await deployed(plane, {}, EVERY_5M);
    await model.deploy('log', charm({ container: { host: 'juju-info' } }));
    await model.call('integrate', { endpoints: ['app', 'log'] });
    await model.runHooks();
    const agent = model.agent(0);
    await agent.poll();
    await plane.skip(5 * MINUTE);
    const before = await agent.poll();
    const shown = await unitStatus(model, 'app/0');
    const history = await model.call('statusLog', { unit: 'app/0' });

    const start = plane.engines.calls.length;
    const run = await agent.begin('app/0');
    expect([run.hook.name, run.askAgainInMs]).toEqual(['update-status', 5 * MINUTE]);
    const calls = plane.engines.calls.slice(start);
    expect((await agent.poll()).units[0]).toEqual({ ...before.units[0], run: run.run });
    expect(await unitStatus(model, 'app/0')).toEqual(shown);
    const end = plane.engines.calls.length;
    await run.finish();
    const actions = [...calls, ...plane.engines.calls.slice(end)].map(({ action }) => action);
    expect(actions.filter((action) => !/GetItem|Query/.test(action))).toEqual([
      'dynamodb:PutItem',
      'dynamodb:PutItem',
    ]);

    expect(await agent.poll()).toEqual(before);
    expect(await unitStatus(model, 'app/0')).toEqual(shown);
    expect(await model.call('statusLog', { unit: 'app/0' })).toEqual(history);
  });

  test('shows when it hangs, fails like any hook, and wakes the agent when it is resolved', async () => {
    const model = await deployed(plane, {}, { ...EVERY_5M, 'automatically-retry-hooks': false });
    const agent = model.agent(0);
    const revision = async () => (await agent.poll()).units[0].revision;
    await plane.skip(5 * MINUTE);
    const quiet = await revision();
    const run = await agent.begin('app/0');
    await plane.skip(10_000);
    expect((await unitStatus(model, 'app/0'))['juju-status'].message).toBe('running update-status hook');
    await run.finish(FAILS);
    expect((await unitStatus(model, 'app/0'))['workload-status'].message).toBe(
      'hook failed: "update-status"',
    );
    const failed = await revision();
    await model.call('resolveUnit', { unit: 'app/0', retry: true });
    expect(await model.runHooks()).toEqual({ 'app/0': 'update-status' });
    expect(new Set([quiet, failed, await revision()]).size).toBe(3);
    expect((await unitStatus(model, 'app/0'))['workload-status'].current).toBe('unknown');
  });
});

import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { LIMITS } from '../../../../shared/contract/limits.ts';
import { pruneOperations } from '../../../../shared/features/tasks/prune.ts';
import { Change } from '../../../../shared/kernel/change.ts';
import { partitionOf } from '../../../../shared/kernel/store/collection.ts';
import { readItems } from '../../../../shared/kernel/store/reading.ts';
import { machines } from '../../../../shared/records/entities/machine.ts';
import { charm, startControlPlane } from '../../../support/control-plane.ts';
import { MemoryStore } from '../../../support/memory-store.ts';
import { FAILS } from '../../../support/played-agent.ts';

let plane;
beforeAll(async () => {
  plane = await startControlPlane({ store: new MemoryStore() });
});
afterAll(() => plane.stop());

const schema = { type: 'object', properties: { keep: { type: 'integer', default: 3 } } };
const CHARM = {
  ...charm({ peers: { ring: 'ring' } }),
  actions: { backup: { description: '', parallel: false, schema } },
};
const OUTPUT = { exitCode: 0, stdout: '', stderr: '', results: {} };

async function deployed(behave = undefined) {
  const model = await plane.addModel({ 'automatically-retry-hooks': false });
  await model.deploy('app', CHARM);
  await model.runHooks(undefined, behave);
  const { client } = model.agent(0);
  return {
    ...model,
    enqueue: async (more = {}) =>
      (await model.call('runAction', { units: ['app/leader'], action: 'backup', ...more })).tasks[0].id,
    show: (task) => model.call('showTask', { task }),
    async begin(task, run = randomUUID()) {
      const ask = (route, input = {}) => client.call(route, { task, unit: 'app/0', run, ...input });
      const finish = (report = {}) => ask('finishTask', { output: OUTPUT, ...report });
      return { ...(await ask('beginTask')), run, ask, finish };
    },
  };
}

describe('a task', () => {
  test('runs on a unit in error, once, with its defaults, its log and its writes', async () => {
    const model = await deployed((_, { name }) => (name === 'start' ? FAILS : undefined));
    await expect(model.enqueue({ parameters: { keep: 'all' } })).rejects.toThrow('"keep" must be integer');
    const task = await model.enqueue();
    const running = await model.begin(task);
    expect(running.order).toMatchObject({ id: 2, action: 'backup', parameters: { keep: 3 } });
    expect((await model.begin(task, running.run)).order).toEqual(running.order);
    const unit = async () => (await model.status()).applications.app.units['app/0'];
    expect((await unit())['juju-status']).toMatchObject({
      current: 'executing',
      message: 'running action backup',
    });

    const entry = { number: 0, time: new Date().toISOString(), message: 'half way' };
    await running.ask('logTask', entry);
    await running.ask('logTask', entry);
    await running.finish({
      output: { ...OUTPUT, results: { a: '1' } },
      writes: { bags: [], workloadVersion: '7' },
    });
    await running.finish({ failure: 'a late copy' });

    expect(await model.show(task)).toMatchObject({
      status: 'completed',
      log: [entry],
      output: { results: { a: '1' } },
    });
    expect((await model.status()).applications.app).toMatchObject({
      version: '7',
      'application-status': { current: 'error' },
    });
    expect((await model.begin(task)).order).toBeUndefined();

    const interrupted = await model.enqueue();
    await model.begin(interrupted);
    expect((await model.begin(interrupted)).order).toBeUndefined();
    expect(await model.show(interrupted)).toMatchObject({
      status: 'failed',
      message: 'the agent stopped while it ran',
    });

    const refused = await model.enqueue();
    const bags = [{ relationId: 0, owner: 'unit', data: { a: 'x'.repeat(LIMITS.bagBytes) } }];
    await (await model.begin(refused)).finish({ writes: { bags } });
    expect((await model.show(refused)).message).toMatch(/^its writes were refused/);
  });

  test('that holds up a removal is named as its blocker, and the rest end with their unit', async () => {
    const model = await deployed();
    const [first, second, third] = [await model.enqueue(), await model.enqueue(), await model.enqueue()];
    const running = await model.begin(first);
    await model.remove('unit', 'app/0');
    expect((await model.status()).blockers).toMatchObject([
      {
        reason: 'task-running',
        commands: expect.arrayContaining([`wisp cancel-task -m ${model.name} ${first}`]),
      },
    ]);

    expect((await model.call('cancelTask', { task: first })).status).toBe('aborting');
    expect((await model.agent(0).poll()).tasks[0]).toMatchObject({ id: first, aborting: true });
    await running.finish({ failure: 'it was cancelled', output: { ...OUTPUT, exitCode: undefined } });
    expect((await model.call('cancelTask', { task: first })).status).toBe('aborted');

    await model.begin(second);
    await model.remove('unit', 'app/0', { force: true, noWait: true });
    await plane.settle();
    expect(await model.show(second)).toMatchObject({ status: 'aborted', message: 'unit removed' });
    expect(await model.show(third)).toMatchObject({ status: 'cancelled', message: 'unit removed' });
  });

  test('waits for install unless it is a command, and is hidden from those who may not see it', async () => {
    const model = await plane.addModel();
    await model.deploy('app', CHARM, { units: 2 });
    const [action] = (await model.call('runAction', { units: ['app/0'], action: 'backup' })).tasks;
    const [command] = (await model.call('runCommand', { command: 'true', units: ['app/0'] })).tasks;
    expect((await model.agent(0).poll()).tasks.map(({ id }) => id)).toEqual([command.id]);
    const stranger = { task: command.id, run: randomUUID() };
    expect(await model.agent(1).client.call('beginTask', stranger)).toEqual({});
    await expect(model.agent(1).client.call('beginTask', { ...stranger, unit: 'app/0' })).rejects.toThrow(
      'not on machine',
    );

    const client = plane.clientFor(await plane.addUser('writer'));
    const call = (route, input) => client.call(route, { model: model.name, ...input });
    const exec = () => call('runCommand', { command: 'true', machines: 'all' });
    await model.call('grant', { user: 'writer', access: 'write' });
    expect((await call('showTask', { task: action.id })).status).toBe('pending');
    await expect(call('showTask', { task: command.id })).rejects.toThrow('needs admin access');
    await expect(exec()).rejects.toThrow('needs admin access');
  });
});

test('an operation too large for one transaction reaches every machine, and is pruned once it has ended', async () => {
  const model = await plane.addModel();
  const ids = Array.from({ length: 90 }, (_, id) => String(id));
  const change = new Change(plane.context);
  for (const id of ids) change.put(machines.key(model.uuid, id), { id, resource: id, units: [] });
  await change.commit();
  const { operation, tasks } = await model.call('runCommand', { command: 'true', machines: 'all' });
  await model.call('cancelTask', { task: tasks[0].id });
  await plane.settle();
  const queues = await new Change(plane.context).list(machines.range(model.uuid));
  expect(queues.filter((machine) => machine.tasks?.length === 1)).toHaveLength(89);

  const prune = async () => {
    for await (const _ of pruneOperations(plane.context, model.uuid, Infinity));
    return (await readItems(plane.context.store, partitionOf('data', model.uuid))).map(({ sk }) => sk);
  };
  expect(await prune()).toHaveLength(3);
  await plane.context.store.erase(ids.map((id) => machines.key(model.uuid, id)));
  expect((await model.call('listOperations')).items).toMatchObject([{ id: operation, status: 'cancelled' }]);
  expect(await prune()).toEqual(['sequence#task']);
  await expect(model.call('showTask', { task: tasks[0].id })).rejects.toThrow('task 2 not found');
});

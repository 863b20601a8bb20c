import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ManualCloud } from '../../../../shared/clouds/manual/manual-cloud.ts';
import { hashToken, newToken } from '../../../../shared/contract/api/token.ts';
import { MINUTE } from '../../../../shared/contract/text/duration.ts';
import { confirmMachine, confirmVolume } from '../../../../shared/features/hosts/agent-requests.ts';
import { transact } from '../../../../shared/kernel/change.ts';
import { hostEntries } from '../../../../shared/records/entities/enrolled-host.ts';
import { type ControlPlane, charm, startControlPlane, until } from '../../../support/control-plane.ts';
import { PlayedAgent } from '../../../support/played-agent.ts';
import { describeCloudContract } from '../contract.ts';

let plane: ControlPlane;
let other: ControlPlane;
beforeAll(async () => {
  [plane, other] = await Promise.all([startControlPlane(), startControlPlane()]);
});
afterAll(() => Promise.all([plane.stop(), other.stop()]));

/** The cloud, with the parts that others play: a user enrols each machine, and each agent confirms at once. */
function withItsPartners({ context }: ControlPlane) {
  const cloud = new ManualCloud(context);
  const volumeHost = 'volume-host';
  const enrol = ({ modelUuid }, id) =>
    transact(context, async (change) => {
      if (await change.get(hostEntries.key(id))) return;
      change.put(hostEntries.key(id), {
        id,
        kind: 'machine',
        modelUuid,
        details: { location: `box:/${id}` },
      });
    });
  const confirming = (method) => async (ref) => {
    await cloud[method](ref);
    const agent = { model: ref.modelUuid, host: ref.kind === 'machine' ? ref.id : volumeHost };
    await transact(context, (change) =>
      ref.kind === 'machine'
        ? confirmMachine(change, agent, { machine: true })
        : confirmVolume(change, agent, ref.id),
    );
  };
  return {
    async create(spec) {
      await enrol(spec, spec.kind === 'machine' ? spec.id : volumeHost);
      return cloud.create({ ...spec, host: volumeHost });
    },
    observe: (ref) => cloud.observe(ref),
    delete: confirming('delete'),
    release: confirming('release'),
    list: async () => (await cloud.list()).filter(({ id }) => id !== volumeHost),
  };
}

describeCloudContract({
  connect: () => withItsPartners(plane),
  connectAsOther: () => withItsPartners(other),
  agent: () => ({
    apiUrl: plane.engines.apiUrl,
    token: 't',
    controllerUuid: 'c',
    modelUuid: 'm',
    machine: '0',
  }),
});

describe('an enrolled host', () => {
  const request = { address: '127.0.0.2', login: 'me@box:22', directory: '/var/lib/wisp/machines/a' };

  async function enrolled({ withStorage = false } = {}) {
    const model = await plane.addModel();
    const token = newToken();
    await model.call('addHost', { ...request, tokenHash: hashToken(token) });
    const agent = new PlayedAgent(plane.clientFor(token), token);
    const runHooks = async () => {
      for (let busy = true; busy; busy = (await agent.runDueHooks()).length > 0) await plane.settle();
      await plane.settle();
    };
    if (withStorage) await model.deploy('db', charm({ storage: [{ name: 'data' }] }), { to: ['0'] });
    await runHooks();
    const confirm = async (input) => {
      await agent.client.call('confirmRemoval', input);
      await plane.settle();
    };
    const causes = async () => (await model.status()).blockers;
    return { model, agent, runHooks, confirm, causes };
  }
  const hostsOf = async ({ uuid }) =>
    (await new ManualCloud(plane.context).list()).filter(
      ({ kind, modelUuid }) => kind === 'machine' && modelUuid === uuid,
    );
  const leftoversOf = async ({ uuid }) =>
    (await plane.client.call('listLeftovers', {})).items.filter(({ modelUuid }) => modelUuid === uuid);

  test('polls at the same cost as any machine', async () => {
    const { agent } = await enrolled({ withStorage: true });
    await agent.poll();
    const before = plane.engines.calls.length;
    await agent.poll();
    expect(plane.engines.calls.slice(before).length).toBeLessThanOrEqual(3);
  });

  test('blocks its removal until its agent confirms, and says why', async () => {
    const { model, agent, confirm, causes } = await enrolled();
    await model.remove('machine', '0');
    await plane.settle();
    expect(await agent.poll()).toMatchObject({ state: 'removed', keepInstance: false });
    expect(await causes()).toMatchObject([{ reason: 'cloud-deleting' }]);
    await plane.skip(2 * MINUTE);
    const [late] = await causes();
    expect(late.reason).toBe('agent-lost');
    expect(late.commands).toContain('ssh ssh://me@box:22 sudo sh /var/lib/wisp/machines/a/start');

    await confirm({ fault: 'the disk is read-only' });
    expect(await causes()).toMatchObject([
      { reason: 'cloud-error', message: expect.stringContaining('read-only') },
    ]);
    await confirm({ machine: true });
    await confirm({ machine: true });
    expect((await model.status()).machines).toEqual({});
    expect(await hostsOf(model)).toEqual([]);
  });

  test('that is forgotten is still told to go, and to delete no storage', async () => {
    const { model, agent, confirm } = await enrolled({ withStorage: true });
    await model.call('destroyModel', { force: true, timeoutMs: 0, storage: 'destroy' });
    await until(async () => expect((await agent.poll()).discard).toHaveLength(1));
    expect(await hostsOf(model)).toHaveLength(1);
    const left = await leftoversOf(model);
    expect(left.map(({ kind }) => kind).sort()).toEqual(['machine', 'volume']);
    expect(left.map(({ heldBy }) => heldBy)).toContain('the agent on 127.0.0.2 is yet to uninstall itself');
    for (const { id } of left) await until(() => plane.client.call('forgetLeftover', { id }));

    expect(await agent.poll()).toMatchObject({ state: 'removed', discard: [] });
    expect(await hostsOf(model)).toEqual([]);
    await confirm({ machine: true });
  });

  test('stays while it holds storage, which its agent deletes only when asked', async () => {
    const { model, agent, runHooks, confirm } = await enrolled({ withStorage: true });
    const volume = (await model.status()).storage.storage['data/0'].location.split('/').at(-1);
    const { plan } = await model.remove('application', 'db');
    expect(plan.effects.map(({ entity }) => entity.kind)).not.toContain('machine');
    await runHooks();
    expect(await agent.poll()).toMatchObject({ state: 'active', units: [], discard: [] });
    await expect(model.remove('machine', '0')).rejects.toThrow('holds storage (data/0)');

    await confirm({ volumes: [volume] });
    await model.remove('storage', 'data/0', {}, { choice: 'destroy' });
    await plane.settle();
    expect((await agent.poll()).discard).toEqual([volume]);
    await confirm({ volumes: [volume] });
    expect((await agent.poll()).discard).toEqual([]);
    await model.remove('machine', '0');
  });

  test('goes with its last unit when the storage goes too', async () => {
    const { model, agent, runHooks } = await enrolled({ withStorage: true });
    const { plan } = await model.remove('application', 'db', {}, { destroyStorage: true });
    expect(plan.effects.map(({ entity }) => entity.kind)).toContain('machine');
    await runHooks();
    expect(await agent.poll()).toMatchObject({ state: 'removed', discard: [expect.any(String)] });
  });

  test('is all that a manual model can have', async () => {
    await plane.client.call('addModel', { name: 'by-hand', cloud: 'manual' });
    await expect(plane.client.call('addMachines', { model: 'by-hand' })).rejects.toThrow(
      'cannot make machines',
    );
    const odd = { ...request, model: 'by-hand', login: 'two words', tokenHash: hashToken('t') };
    await expect(plane.client.call('addHost', odd)).rejects.toThrow('expected a host name');
  });
});

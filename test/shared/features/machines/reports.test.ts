import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hashToken, newToken } from '../../../../shared/contract/api/token.ts';
import { chooseAddress } from '../../../../shared/features/machines/addresses.ts';
import { charm, startControlPlane } from '../../../support/control-plane.ts';
import { MemoryStore } from '../../../support/memory-store.ts';
import { FAILS, PlayedAgent, writes } from '../../../support/played-agent.ts';
import { SERVER, unitStatus } from '../agents/in-hook.ts';

let plane;
beforeAll(async () => {
  plane = await startControlPlane({ store: new MemoryStore() });
});
afterAll(() => plane.stop());

/** Reads text such as `eth0=192.0.2.1 br0=10.0.0.1`. */
const devices = (text) =>
  [...text.matchAll(/(\w+)=(\S+)/g)].map(([, device, address]) => ({ device, address }));

const report = (agent, boot, addresses = 'eth0=192.0.2.1') =>
  agent.client.call('reportMachine', { boot, addresses: devices(addresses) });

async function started() {
  const model = await plane.addModel();
  await model.deploy('app', SERVER);
  await report(model.agent(0), 'first');
  await model.runHooks();
  return model;
}

describe('a reboot', () => {
  test('runs start once in each unit of the machine, and a restart of the agent does not', async () => {
    const model = await started();
    await model.deploy('log', charm({ container: { host: 'juju-info' } }));
    await model.call('integrate', { endpoints: ['app', 'log'] });
    await model.deploy('far');
    await model.runHooks();
    await report(model.agent(0), 'first');
    expect(await model.runHooks()).toEqual({});

    await report(model.agent(0), 'second');
    expect((await unitStatus(model, 'app/0'))['juju-status']).toMatchObject({
      current: 'executing',
      message: 'starting after a reboot',
    });
    expect(await model.runHooks()).toEqual({ 'app/0': 'start', 'log/0': 'start' });
    expect((await unitStatus(model, 'app/0'))['juju-status'].current).toBe('idle');
  });

  test('during setup brings no extra start, and one that follows a start does', async () => {
    const model = await plane.addModel();
    await model.deploy('app');
    const agent = model.agent(0);
    await report(agent, 'first');
    await (await agent.begin('app/0')).finish();
    await report(agent, 'second');
    expect(await model.runHooks()).toEqual({ 'app/0': 'leader-elected config-changed start' });
    await report(agent, 'third');
    const { finish } = await agent.begin('app/0');
    await report(agent, 'fourth');
    await finish();
    expect(await model.runHooks()).toEqual({ 'app/0': 'start' });
  });

  test('is served by the retry of a failed start, and does not start a dying unit', async () => {
    const model = await started();
    await report(model.agent(0), 'second');
    await (await model.agent(0).begin('app/0')).finish(FAILS);
    await report(model.agent(0), 'third');
    await model.call('resolveUnit', { unit: 'app/0' });
    expect(await model.runHooks()).toEqual({ 'app/0': 'start' });
    await model.remove('unit', 'app/0');
    await report(model.agent(0), 'fourth');
    expect(await model.runHooks()).toEqual({ 'app/0': 'stop remove' });
  });
});

describe('an address', () => {
  test.each([
    ['stays while the machine has it', 'eth0=10.0.0.1', 'eth0=10.0.0.2 eth1=10.0.0.1', '10.0.0.1'],
    ['stays if no device ever had it', 'eth0=172.16.0.1', 'eth0=172.16.0.2', '10.0.0.1'],
    ['follows its device', 'eth0=10.0.0.1', 'docker0=172.17.0.1 eth0=10.0.0.2', '10.0.0.2'],
    ['prefers a new one', 'eth0=10.0.0.9 eth0=10.0.0.1', 'eth0=10.0.0.9 eth0=10.0.0.2', '10.0.0.2'],
    ['follows a renamed device', 'br0=10.9.0.1 eth0=10.0.0.1', 'br0=10.9.0.1 ens5=10.0.0.2', '10.0.0.2'],
    ['does not take a bridge that was there', 'br0=10.9.0.1 eth0=10.0.0.1', 'br0=10.9.0.1', '10.0.0.1'],
    [
      'returns from a virtual one',
      'eth0=10.0.0.1 eth0=10.0.0.9',
      'eth0=10.0.0.9',
      'eth0=10.0.0.9 eth0=10.0.0.1',
      '10.0.0.1',
    ],
    ['returns from a bridge', 'eth0=10.0.0.1', 'br0=10.9.0.1', 'br0=10.9.0.1 eth0=10.0.0.2', '10.0.0.2'],
    ['moves on from a renamed device', 'eth0=10.0.0.1', 'ens5=10.0.0.2', 'ens5=10.0.0.3', '10.0.0.3'],
    ['keeps its family', 'eth0=10.0.0.1', 'eth0=2001:db8::1', '10.0.0.1'],
  ])('%s', (_, ...rest) => {
    const expected = rest.pop();
    const last = rest.reduce((known, text) => chooseAddress(known.address, known, devices(text)), {
      address: '10.0.0.1',
    });
    expect(last.address).toBe(expected);
  });

  test('that changes reaches status, every relation and config-changed, also after a time with none', async () => {
    const model = await started();
    // More relations than one transaction rewrites.
    const clients = [...'abcdefghij'].map((letter) => `web-${letter}`);
    for (const name of clients) {
      await model.deploy(name, charm({ requires: { db: 'sql' } }));
      await model.call('integrate', { endpoints: ['app', name] });
    }
    const appData = (hook) => hook.relations.find(({ id }) => id === hook.relationId).bags['app/0'];
    await model.runHooks(undefined, (unit, hook) =>
      unit === 'app/0' && hook.name === 'db-relation-joined'
        ? writes({ relationId: hook.relationId, owner: 'unit', data: { ...appData(hook), port: '5432' } })
        : undefined,
    );
    await report(model.agent(0), 'first', '');
    expect(await model.runHooks()).toEqual({});

    await report(model.agent(0), 'first', 'eth0=192.0.2.7 eth1=198.51.100.1');
    const seen = {};
    const traces = await model.runHooks(undefined, (unit, hook) => {
      seen[unit] = unit === 'app/0' ? hook.address : appData(hook);
    });
    expect([traces['app/0'], seen['app/0']]).toEqual(['config-changed', '192.0.2.7']);
    for (const name of clients) {
      expect(traces[`${name}/0`]).toBe('db-relation-changed(app/0)');
      expect(seen[`${name}/0`]).toEqual({
        'egress-subnets': '192.0.2.7/32',
        'ingress-address': '192.0.2.7',
        'private-address': '192.0.2.7',
        port: '5432',
      });
    }
    expect((await model.status()).machines['0']).toMatchObject({
      'dns-name': '192.0.2.7',
      'ip-addresses': ['192.0.2.7', '198.51.100.1'],
    });
    expect((await unitStatus(model, 'app/0'))['public-address']).toBe('192.0.2.7');
  });

  test('of an enrolled host changes its login too', async () => {
    const model = await plane.addModel();
    const token = newToken();
    const host = { address: '192.0.2.1', login: 'ops@192.0.2.1:2222', directory: '/var/lib/wisp/machines/a' };
    await model.call('addHost', { ...host, tokenHash: hashToken(token) });
    const agent = new PlayedAgent(plane.clientFor(token), token);
    await report(agent, 'first');
    await report(agent, 'second', 'eth0=192.0.2.11');
    expect((await model.status()).machines['0']).toMatchObject({
      'ssh-login': 'ops@192.0.2.11:2222',
      'dns-name': '192.0.2.11',
    });
  });

  test('that is public is asked of the cloud again after a reboot', async () => {
    const { cloud } = plane;
    const create = cloud.create.bind(cloud);
    cloud.create = async (spec) => Object.assign(await create(spec), { publicAddress: '203.0.113.1' });
    const model = await started().finally(() => delete cloud.create);
    cloud.heldFor(model.uuid)[0].details.publicAddress = '203.0.113.2';
    await report(model.agent(0), 'second');
    expect(await model.runHooks()).toEqual({ 'app/0': 'config-changed start' });
    expect((await model.status()).machines['0']['dns-name']).toBe('203.0.113.2');
  });
});

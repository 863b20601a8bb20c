import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hashToken, newToken } from '../../../../shared/contract/api/token.ts';
import { startControlPlane } from '../../../support/control-plane.ts';
import { beginWithTools } from '../../../support/tool-calls.ts';
import { SERVER } from '../agents/in-hook.ts';

let plane;
beforeAll(async () => {
  plane = await startControlPlane();
});
afterAll(() => plane.stop());

describe('trust', () => {
  const attributes = { 'access-key': 'id', 'secret-key': 'key' };
  beforeAll(async () => {
    plane.context.clouds.ec2 = () => plane.cloud;
    plane.context.builtInClouds.push({ name: 'own', type: 'ec2', region: 'here-1', hasControllerRole: true });
    await plane.client.call('addCredential', {
      cloud: 'own',
      name: 'ci',
      authType: 'access-key',
      attributes,
    });
  });

  /** An EC2 machine starts with a token that is only good for getting another. */
  async function enrol(model) {
    const agent = plane.cloud.agentOf(model.uuid, '0');
    const token = newToken();
    await plane.clientFor(agent.token).call('enrol', { tokenHash: hashToken(token) });
    agent.token = token;
  }

  test('a machine is not refused its enrolment because a copy of its request commits meanwhile', async ({
    onTestFinished,
  }) => {
    const model = await plane.addModel({}, 'twins', { cloud: 'own', credential: 'ci' });
    await model.deploy('app', SERVER);
    const token = newToken();
    const client = plane.clientFor(plane.cloud.agentOf(model.uuid, '0').token);
    const send = () => client.call('enrol', { tokenHash: hashToken(token) });
    const { store } = plane.context;
    const get = store.get.bind(store);
    const twins = [];
    onTestFinished(() => void delete store.get);
    store.get = async (keys) => {
      if (keys.some(({ sk }) => sk === hashToken(token))) {
        delete store.get;
        twins.push(await send());
      }
      return get(keys);
    };
    expect([await send(), ...twins]).toEqual([{}, {}]);
    expect((await plane.clientFor(token).call('poll', {})).state).toBe('active');
  });

  test('is granted only by a controller admin, and lets credential-get read the credential until it is removed', async () => {
    const model = await plane.addModel({}, 'trusting', { cloud: 'own', credential: 'ci' });
    await model.deploy('app', SERVER);
    await enrol(model);
    await model.runHooks();
    const user = plane.clientFor(await plane.addUser('dev'));
    await model.call('grant', { user: 'dev', access: 'admin' });
    const trust = (client, trust) =>
      client.call('setTrust', { model: model.name, application: 'app', trust });
    await expect(trust(user, true)).rejects.toThrow('only controller admins');
    const another = {
      model: model.name,
      name: 'b',
      upload: await plane.upload(model.name),
      charm: SERVER,
      trust: true,
    };
    await expect(user.call('deploy', another)).rejects.toThrow('only controller admins');

    expect(await trust(plane.client, true)).toEqual({ changed: true, credential: 'ci' });
    expect((await trust(plane.client, true)).changed).toBe(false);
    expect((await model.call('getConfig', { application: 'app' }))['application-config'].trust.value).toBe(
      true,
    );
    const { hook, json, tool } = await beginWithTools(model, 'app/0');
    expect(hook.name).toBe('config-changed');
    expect(await json('credential-get')).toEqual({
      type: 'ec2',
      name: 'own',
      region: 'here-1',
      credential: { 'auth-type': 'access-key', attrs: attributes },
    });
    await trust(user, false);
    expect(await tool('credential-get')).toMatch(/^ERROR .*permission denied/);
  });

  test('describes a cloud as it was last updated, which it cannot be while a model needs it', async () => {
    const lab = { type: 'ec2', endpoint: 'http://127.0.0.1:1', region: 'here-1' };
    const update = (changes) => plane.client.call('updateCloud', { cloud: 'lab', ...lab, ...changes });
    await plane.client.call('addCloud', { name: 'lab', ...lab });
    await plane.client.call('addCredential', {
      cloud: 'lab',
      name: 'ci',
      authType: 'access-key',
      attributes,
    });
    await expect(update({ cloud: 'own' })).rejects.toThrow('built in');
    await expect(update({ type: 'kubernetes' })).rejects.toThrow('is of type ec2');
    await expect(update({ endpoint: 'http://lab.example' })).rejects.toThrow('not HTTPS');
    await update({ endpoint: 'http://127.0.0.1:2' });

    const model = await plane.addModel({}, 'in-lab', { cloud: 'lab', credential: 'ci' });
    await expect(update({})).rejects.toThrow('needed by model "in-lab"');
    await model.deploy('app', SERVER, { trust: true });
    await enrol(model);
    const { json } = await beginWithTools(model, 'app/0');
    expect((await json('credential-get')).endpoint).toBe('http://127.0.0.1:2');
  });

  test("gives no credential where the model acts with the controller's own role", async () => {
    const model = await plane.addModel({}, 'with-role', { cloud: 'own' });
    await model.deploy('app', SERVER, { trust: true });
    await enrol(model);
    const { json } = await beginWithTools(model, 'app/0');
    expect(await json('credential-get')).toEqual({ type: 'ec2', name: 'own', region: 'here-1' });
  });
});

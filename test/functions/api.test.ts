import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { WispClient } from '../../shared/contract/api/client.ts';
import { readAll, readStatus } from '../../shared/contract/api/paging.ts';
import { routes } from '../../shared/contract/api/routes/index.ts';
import { hashToken, newToken } from '../../shared/contract/api/token.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { DAY } from '../../shared/contract/text/duration.ts';
import { charm, startControlPlane } from '../support/control-plane.ts';
import { forAllAsync, textLike } from '../support/properties.ts';
import { readTable } from '../support/stray-records.ts';

let plane;
beforeAll(async () => {
  plane = await startControlPlane();
});
afterAll(() => plane.stop());

async function send(method, path, { token = plane.adminToken, body, key } = {}) {
  const response = await fetch(plane.engines.apiUrl + path, {
    method,
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...(key && { 'idempotency-key': key }) },
    body: typeof body === 'object' ? JSON.stringify(body) : body,
  });
  return { status: response.status, ...(await response.json()) };
}

test('a 64-bit integer stays whole through the API and the store, and a larger one is refused by name', async () => {
  const model = await plane.addModel();
  const options = { n: { type: 'int', default: -(2n ** 63n) }, ratio: { type: 'float', default: 1e20 } };
  await model.deploy('app', charm({ options }));
  const path = routes.setConfig.path.replace('{model}', model.name).replace('{application}', 'app');
  const set = (pairs) => send(routes.setConfig.method, path, { body: `{"set":{${pairs}}}` });
  expect(await set('"n":9223372036854775807')).toMatchObject({ changed: true });
  expect(await set('"n":"9223372036854775807","ratio":100000000000000000000')).toMatchObject({
    changed: false,
  });
  expect((await model.call('getConfig', { application: 'app' })).settings).toMatchObject({
    n: { default: -(2n ** 63n), value: 2n ** 63n - 1n },
    ratio: { value: 1e20 },
  });
  expect((await set('"n":9223372036854775808')).error.message).toContain(
    'option "n" expected int, got 9223372036854775808, which does not fit in 64 bits',
  );
  expect((await set('"n":9007199254740993.0')).error.message).toContain('was given as a float');
});

test('what is not UTF-8 text is refused by name, and a real U+FFFD is not', async () => {
  const model = await plane.addModel();
  await model.deploy('app', charm({ options: { text: { type: 'string' } } }));
  const path = routes.setConfig.path.replace('{model}', model.name).replace('{application}', 'app');
  const set = async (value) => {
    const response = await fetch(plane.engines.apiUrl + path, {
      method: routes.setConfig.method,
      headers: { authorization: `Bearer ${plane.adminToken}`, 'content-type': 'application/json' },
      body: Buffer.from(`{"set":{"text":"${value}"}}`, 'latin1'),
    });
    return (await response.json()).error?.message;
  };
  for (const value of ['caf\xe9', '\\ud83d'])
    expect(await set(value)).toContain('"set.text" is not UTF-8 text');
  expect(await set('\xef\xbf\xbd')).toBeUndefined();
  expect((await model.call('getConfig', { application: 'app' })).settings.text.value).toBe('\ufffd');
  const { error } = await send('GET', `/v1/models/${model.name}/log?unit=caf%E9`);
  expect(error.message).toContain('"%E9" in the URL is not UTF-8 text');
});

describe('tokens', () => {
  test('every route but health and identity refuses a missing or unknown one', async () => {
    const open = [];
    // These check their credential only once the body is valid.
    const trade = { tokenHash: hashToken('x') };
    const bodies = { register: trade, enrol: trade, admitPod: { model: crypto.randomUUID(), proof: 'x' } };
    for (const [name, { method, path }] of Object.entries(routes)) {
      const body = bodies[name];
      for (const token of [null, newToken()]) {
        const { status } = await send(method, path.replace(/\{\w+\}/g, 'x'), { token, body });
        if (status !== 401) open.push(name);
      }
    }
    expect([...new Set(open)]).toEqual(['health', 'identity', 'proveIdentity']);
  });

  test("an agent's reaches no user route, and a user's no agent route", async () => {
    const model = await plane.addModel();
    await model.deploy('app');
    for (const { method, path, access } of Object.values(routes)) {
      if (access === 'public' || access === 'registration') continue;
      const token = access === 'agent' ? plane.adminToken : model.agent(0).token;
      expect([path, (await send(method, path.replace(/\{\w+\}/g, model.name), { token })).status]).toEqual([
        path,
        403,
      ]);
    }
  });

  test('are stored only as hashes', async () => {
    const model = await plane.addModel();
    await model.deploy('app');
    const stored = JSON.stringify(await readTable(plane.engines.directory));
    for (const token of [plane.adminSecret, plane.adminToken, model.agent(0).token]) {
      expect(stored).toContain(hashToken(token));
      expect(stored).not.toContain(token);
    }
  });

  test('a registration works once, for nothing else, and answers its own repeat', async () => {
    const [oneTime, lasting] = [newToken(), newToken()];
    await plane.client.call('addUser', { name: 'ann', registrationHash: hashToken(oneTime) });
    const register = (token, as) => plane.clientFor(token).call('register', { tokenHash: hashToken(as) });
    await expect(plane.clientFor(oneTime).call('whoami', {})).rejects.toMatchObject({ code: 'unauthorized' });
    await register(oneTime, lasting);
    expect(await register(oneTime, lasting)).toMatchObject({ name: 'ann', superuser: false });
    for (const spent of [oneTime, lasting, plane.adminSecret]) {
      await expect(register(spent, newToken())).rejects.toMatchObject({ code: 'unauthorized' });
    }
  });

  test.each([
    ['resetUser', { registrationHash: hashToken(newToken()) }],
    ['removeUser', {}],
  ])('%s revokes at once', async (route, input) => {
    const client = plane.clientFor(await plane.addUser(route));
    await client.call('whoami', {});
    await plane.client.call(route, { user: route, ...input });
    await expect(client.call('whoami', {})).rejects.toMatchObject({ code: 'unauthorized' });
  });
});

test('read, write and admin each allow what they should, and a stranger is told of no model', async () => {
  const model = await plane.addModel();
  const client = plane.clientFor(await plane.addUser('constructor'));
  const tries = [['status'], ['addMachines'], ['destroyModel', { dryRun: true }]];
  const allowed = async () => {
    const attempt = ([route, input]) =>
      client.call(route, { model: model.name, ...input }).then(
        () => 'ok',
        ({ code }) => code,
      );
    return (await Promise.all(tries.map(attempt))).join(' ');
  };
  const change = (route, access) => model.call(route, { user: 'constructor', access });

  expect(await allowed()).toBe('not-found not-found not-found');
  expect((await client.call('listModels', {})).items).toEqual([]);
  await change('grant', 'read');
  expect(await allowed()).toBe('ok forbidden forbidden');
  await change('grant', 'admin');
  expect(await allowed()).toBe('ok ok ok');
  await change('revoke', 'admin');
  expect(await allowed()).toBe('ok ok forbidden');
  await change('revoke', 'read');
  expect(await allowed()).toBe('not-found not-found not-found');
});

describe('a repeated request', () => {
  test('creates nothing twice, even when the repeats race', async () => {
    const model = await plane.addModel();
    const request = {
      key: randomUUID(),
      body: { name: 'app', upload: await plane.upload(model.name), charm: charm() },
    };
    const replies = await Promise.all(
      [1, 2, 3].map(() => send('POST', `/v1/models/${model.name}/applications`, request)),
    );
    expect(replies).toEqual(Array(3).fill({ status: 200, application: 'app', units: ['app/0'] }));

    const more = { key: randomUUID(), body: { count: 2 } };
    const path = `/v1/models/${model.name}/applications/app/units`;
    expect(await send('POST', path, more)).toEqual(await send('POST', path, more));
    expect(Object.keys((await model.status()).machines)).toEqual(['0', '1', '2']);
    expect((await send('POST', path, { ...more, body: { count: 3 } })).error.message).toContain(
      'another request',
    );
  });

  test('does not destroy a new model that has taken the name', async () => {
    const old = await plane.addModel();
    const request = { key: randomUUID(), body: {} };
    const first = await send('POST', `/v1/models/${old.name}/destruction`, request);
    await old.untilDestruction(({ state }) => state === 'removed');
    const successor = await plane.addModel({}, old.name);
    expect(await send('POST', `/v1/models/${old.name}/destruction`, request)).toEqual(first);
    expect((await successor.call('showModel')).life).toBe('alive');
  });
});

describe('bad input', () => {
  test.each([
    ['{"name":', 400, 'cannot add model: the body is not JSON'],
    ['[]', 400, 'the body is not a JSON object'],
    [{ name: 'Bad_Name' }, 400, '"Bad_Name" is not a valid model name'],
    [{ name: 7 }, 400, 'name: Invalid input: expected string'],
    [{ name: 'ok', colour: 'red' }, 400, 'Unrecognized key: "colour"'],
    [{ name: 'ok', cloud: 'mars' }, 404, 'cloud "mars" not found'],
    [
      { name: 'ok', config: { 'hook-timeout': 'soon' } },
      400,
      'option "hook-timeout": "soon" is not a duration',
    ],
    ['{"name":"ok","config":{"__proto__":"x"}}', 400, '"__proto__" is reserved'],
    [{ name: 'x'.repeat(LIMITS.requestBytes) }, 413, 'the request is larger than 4 MiB'],
  ])('%# is refused with its cause', async (body, status, cause) => {
    expect(await send('POST', '/v1/models', { body })).toMatchObject({
      status,
      error: { message: expect.stringContaining(cause) },
    });
  });

  test.each([
    [{ config: { port: 'eighty' } }, 'option "port" expected int, got "eighty"'],
    [{ config: { nope: '1' } }, 'unknown option "nope"'],
    [{ units: 2, to: ['7'] }, 'machine "7" not found'],
    [{ to: ['0', '0'] }, '2 placements given for 1 unit'],
    [{ storage: [{ name: 'logs' }] }, 'the charm has no storage "logs"'],
    [{ upload: randomUUID() }, 'is unknown, expired or already deployed'],
  ])('to deploy (%j) changes nothing', async (options, cause) => {
    const model = await plane.addModel();
    const description = charm({ peers: { ring: 'ring' }, options: { port: { type: 'int' } } });
    await expect(model.deploy('app', description, options)).rejects.toThrow(cause);
    expect(await model.status()).toMatchObject({ applications: {}, machines: {}, relations: [] });
  });

  test('to integrate names what does not match, or the choices', async () => {
    const model = await plane.addModel();
    await model.deploy('db', charm({ provides: { main: 'sql', replica: 'sql' } }), { units: 0 });
    await model.deploy('web', charm({ requires: { db: 'sql', cache: 'kv' } }), { units: 0 });
    const refusal = (...endpoints) =>
      model.call('integrate', { endpoints }).catch((e) => `${e.message} ${e.hint}`);
    expect(await refusal('db', 'web')).toMatch(/ambiguous.*"web:db db:main" and "web:db db:replica"/);
    expect(await refusal('db', 'web:cache')).toMatch(/no endpoints .* match.*web:cache requires "kv"/);
    expect(await refusal('db:nope', 'web')).toContain('has no endpoint "nope"');
    expect(await refusal('db', 'db')).toContain('cannot be related to itself');
    await model.call('integrate', { endpoints: ['web', 'db:main'] });
    expect(await refusal('db:main', 'web')).toContain('already exists');
  });
});

test('lists and status come in pages that add up to the whole', async () => {
  const model = await plane.addModel();
  await model.deploy('app', charm({ storage: [{ name: 'data' }] }), { units: 14 });
  const [whole, paged] = [await model.status(), await readStatus(plane.client, model.name, 5)];
  expect(Object.keys(whole.applications.app.units)).toHaveLength(14);
  expect({ ...paged, controller: undefined }).toEqual({ ...whole, controller: undefined });

  const all = (await plane.client.call('listModels', {})).items;
  expect(await readAll((cursor) => plane.client.call('listModels', { cursor, limit: 2 }))).toEqual(all);
});

test('history expires, and an upload that is never deployed is deleted', async () => {
  const [kept, gone] = [await plane.addModel(), await plane.addModel()];
  await kept.deploy('app');
  const line = { time: new Date().toISOString(), level: 'INFO', source: 'agent', message: 'old' };
  await kept.agent(0).client.call('shipLog', { batch: randomUUID(), lines: [line] });
  await plane.upload(kept.name);
  await gone.call('destroyModel');
  await gone.untilDestruction(({ phase }) => phase === 'done');

  await plane.skip(2 * DAY);
  expect(await plane.context.blobs.listSome(`models/${kept.uuid}/`)).toHaveLength(1);
  expect((await kept.call('readLog')).items).toHaveLength(1);
  await plane.skip(2 * DAY);
  expect((await kept.call('readLog')).items).toEqual([]);
  expect(await gone.events()).toHaveLength(2);
  await plane.skip(90 * DAY);
  await expect(gone.events()).rejects.toMatchObject({ code: 'not-found' });
  const partitions = (await readTable(plane.engines.directory)).map(({ pk }) => pk);
  expect(partitions.filter((pk) => pk === 'events' || pk === 'requests')).toEqual([]);
  expect((await kept.agent(0).poll()).state).toBe('active');
});

test("any cursor gives a page or is refused, and any cursor of an agent's is only a hint", async () => {
  const model = await plane.addModel();
  await model.deploy('app');
  const agent = new WispClient({ url: plane.engines.apiUrl, token: model.agent(0).token });
  await agent.call('poll', {});
  const { cursor: hint } = await agent.call('poll', {});
  await forAllAsync(
    textLike(hint).filter((text) => text.length < 10_000),
    async (cursor) => {
      const { units } = await agent.call('poll', { cursor });
      expect(units).toMatchObject([{ name: 'app/0' }]);
    },
    15,
  );
  await forAllAsync(
    textLike('unit app/0', '000001767225600-0', '€'.repeat(480)).filter((text) => text.length < 1000),
    async (cursor) => {
      for (const route of ['status', 'readLog']) {
        await model.call(route, { cursor }).catch((error) => expect(error.code).toBe('invalid-request'));
      }
    },
    15,
  );
});

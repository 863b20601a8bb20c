// The guards of the dashboard's server. The page is tested in test/real.

import { rm } from 'node:fs/promises';
import { request } from 'node:http';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { serveDashboard } from '../../../cli/dashboard/server.ts';
import { DASHBOARD_ROUTES } from '../../../shared/contract/api/dashboard.ts';
import { routes } from '../../../shared/contract/api/routes/index.ts';
import { makeScratch } from '../../support/cli.ts';
import { startControlPlane } from '../../support/control-plane.ts';
import { recordOf, useHome } from '../../support/in-process-cli.ts';
import { MemoryStore } from '../../support/memory-store.ts';

let plane, home, dashboard, key, reached;
const started = [];

/** Replaces what the client's settings say of the controller. */
function record(changes = {}) {
  const controller = { ...recordOf(plane, 'prod'), ...changes };
  useHome(home, [controller]);
  return controller;
}

async function start(port = 0) {
  const server = await serveDashboard({ controller: record(), port, onLinkUsed() {} });
  started.push(server);
  return server;
}

/** `fetch` would not send these hosts and paths as they are. */
function ask(path, { method = 'GET', bearer = key, headers = {}, of = dashboard } = {}) {
  const { hostname, port } = new URL(of.link());
  const all = { ...(bearer && { authorization: `Bearer ${bearer}` }), ...headers };
  return new Promise((resolve, reject) => {
    request({ hostname, port, path, method, headers: all }, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      resolve({ status: response.statusCode, headers: response.headers, text, json: () => JSON.parse(text) });
    })
      .on('error', reject)
      .end();
  });
}

const codeOf = (server) => server.link().split('#code=')[1];
const redeem = (of, options = {}) => ask('/session', { method: 'POST', bearer: codeOf(of), of, ...options });
const keyOf = async (server) => (await redeem(server)).json().key;

beforeAll(async () => {
  home = await makeScratch();
  plane = await startControlPlane({ store: new MemoryStore() });
  await plane.addModel({}, 'shop');
  plane.faults.beforeRequest = ({ rawPath, headers }) =>
    void (headers.authorization && reached.push(rawPath));
  dashboard = await start();
  key = await keyOf(dashboard);
});
beforeEach(() => {
  reached = [];
  record();
});
afterAll(async () => {
  await Promise.all(started.map((server) => server.close()));
  await plane.stop();
  await rm(home, { recursive: true });
});

test("it reads as the user, and gives the page neither the user's token nor a cookie", async () => {
  const paths = ['/api/listModels', '/api/status?model=shop', '/', '/main.js', '/main.css'];
  const replies = [...(await Promise.all(paths.map((path) => ask(path)))), await redeem(dashboard)];
  expect(replies[0].json().items).toMatchObject([{ name: 'shop' }]);
  for (const { status, text, headers } of replies) {
    expect(status).toBe(200);
    expect(text + JSON.stringify(headers)).not.toContain(plane.adminToken);
    expect(headers['set-cookie']).toBeUndefined();
  }
  await expect(plane.clientFor(key).call('listModels', {})).rejects.toMatchObject({ code: 'unauthorized' });
});

test('it listens on loopback, and a link works once', async () => {
  expect(dashboard.link()).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#code=[\w-]{40,}$/);
  const bearer = codeOf(dashboard);
  const replies = await Promise.all([redeem(dashboard, { bearer }), redeem(dashboard, { bearer })]);
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 401]);
  expect((await redeem(dashboard)).status).toBe(200);
  expect((await ask('/api/listModels')).status).toBe(200);
});

test('without a key of this run, nothing is read', async () => {
  for (const bearer of ['', 'guess', codeOf(dashboard), await keyOf(await start())]) {
    expect((await ask('/api/listModels', { bearer })).status).toBe(401);
  }
  for (const bearer of ['', key]) expect((await redeem(dashboard, { bearer })).status).toBe(401);
  expect(reached).toEqual([]);
});

test.each([
  { host: 'rebound.example' },
  { host: '127.0.0.1:1' },
  { origin: 'https://other.example' },
  { origin: 'http://127.0.0.1:1' },
  { origin: 'null' },
  { 'sec-fetch-site': 'cross-site' },
  { 'sec-fetch-site': 'same-site' },
])('a request with %j is refused, whatever it knows', async (headers) => {
  const link = dashboard.link();
  expect((await ask('/api/listModels', { headers })).status).toBe(403);
  expect((await redeem(dashboard, { headers })).status).toBe(403);
  expect([reached, dashboard.link()]).toEqual([[], link]);
});

test('another site gets no leave to read, frame or embed it', async () => {
  expect((await ask('/', { headers: { host: 'rebound.example' } })).status).toBe(403);
  const preflight = { method: 'OPTIONS', bearer: '', headers: { origin: 'https://other.example' } };
  for (const { headers } of [await ask('/'), await ask('/api/listModels', preflight)]) {
    expect(Object.keys(headers).filter((name) => name.startsWith('access-control'))).toEqual([]);
    expect(headers['content-security-policy']).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
    expect(headers['content-security-policy']).not.toMatch(/unsafe|\*|https?:|data:/);
    expect(headers['cross-origin-resource-policy']).toBe('same-origin');
  }
});

test('only the listed routes are passed on, and they only read', async () => {
  for (const name of DASHBOARD_ROUTES) expect(routes[name].method).toBe('GET');
  const others = Object.keys(routes).filter((name) => !DASHBOARD_ROUTES.includes(name));
  const paths = [...others, 'constructor', '../v1/users'].map((name) => `/api/${name}?model=shop`);
  for (const path of [...paths, '/v1/models', '/../wisp.js']) expect((await ask(path)).status).toBe(403);
  for (const method of ['POST', 'PUT', 'PATCH', 'DELETE']) {
    expect((await ask('/api/destruction?model=shop', { method })).status).toBe(403);
  }
  for (const query of ['model=..', 'model=shop%2Fsecrets', 'model=shop&reveal=true', '']) {
    expect((await ask(`/api/status?${query}`)).status).toBe(400);
  }
  expect(reached).toEqual([]);
});

test.each([
  [{ local: { id: 'never-started' } }, 'controller "prod" is unreachable because it is stopped'],
  [{ name: 'other' }, 'this client no longer knows controller "prod"'],
  [{ uuid: 'another' }, '"prod" is now the name of another controller'],
])('once the settings say %j, the token is sent nowhere', async (changes, cause) => {
  record(changes);
  expect((await ask('/api/listModels')).json().error).toMatchObject({
    code: 'unreachable',
    message: `cannot list models: ${cause}`,
  });
  expect(reached).toEqual([]);
});

test("a controller that has taken a registered controller's port is not sent the token", async () => {
  const of = await serveDashboard({ controller: record({ uuid: 'moved' }), port: 0, onLinkUsed() {} });
  started.push(of);
  const { error } = (await ask('/api/listModels', { of, bearer: await keyOf(of) })).json();
  expect(error.message).toContain(`another controller answers at ${plane.engines.apiUrl}`);
  expect(reached).toEqual([]);
});

test('it uses the token that is in the settings now, and a refused one is not taken for a bad key', async () => {
  record({ token: 'revoked' });
  const reply = await ask('/api/listModels');
  expect([reply.status, reply.json().error.code]).toEqual([502, 'unauthorized']);
  record();
  expect((await ask('/api/listModels')).status).toBe(200);
});

test('a port that is taken is named', async () => {
  const { port } = new URL(dashboard.link());
  await expect(start(Number(port))).rejects.toThrow(`port ${port} is in use`);
});

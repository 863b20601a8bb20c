import { afterAll, beforeAll, expect, test } from 'vitest';
import { readSite } from '../../../../shared/contract/values/site.ts';
import { startControlPlane } from '../../../support/control-plane.ts';
import { MemoryStore } from '../../../support/memory-store.ts';
import { deployed, inHook } from '../agents/in-hook.ts';

const PROXY = 'http://site:hunter2@proxy:3128';
let plane;
beforeAll(async () => {
  plane = await startControlPlane({ store: new MemoryStore() });
});
afterAll(() => plane.stop());

test('a hook gets the http-proxy family in both cases, and no variable of it while none is set', async () => {
  const environmentWith = async (config) =>
    (await inHook(await deployed(plane, {}, config))).hook.environment;
  const variables = (all) => Object.entries(all).filter(([name]) => !name.startsWith('JUJU_'));
  expect(Object.fromEntries(variables(await environmentWith({ 'https-proxy': PROXY })))).toEqual({
    https_proxy: PROXY,
    HTTPS_PROXY: PROXY,
    no_proxy: '127.0.0.1,localhost,::1',
    NO_PROXY: '127.0.0.1,localhost,::1',
  });
  expect(variables(await environmentWith({ 'juju-https-proxy': PROXY, 'no-proxy': 'a' }))).toEqual([]);
});

test('the two families exclude each other, and one change can swap them', async () => {
  const model = await plane.addModel({ 'juju-http-proxy': PROXY });
  const set = { 'ftp-proxy': PROXY };
  await expect(model.call('setModelConfig', { set })).rejects.toThrow('cannot be set beside');
  const swapped = await model.call('setModelConfig', { set, reset: ['juju-http-proxy'] });
  expect([swapped['ftp-proxy'].value, swapped['juju-http-proxy'].value]).toEqual([PROXY, '']);
});

test.each([
  [{ 'http-proxy': 'a:1', 'no-proxy': 'x', 'juju-no-proxy': 'y' }, 'http://a:1', 'x'],
  [{ 'juju-http-proxy': 'http://b:1', 'no-proxy': 'x', 'juju-no-proxy': 'y' }, 'http://b:1', 'y'],
  [{ 'apt-http-proxy': 'c:1', 'apt-no-proxy': 'z', 'http-proxy': 'a:1' }, 'http://c:1', 'z'],
  [{ 'https-proxy': 'a:1' }, '', '127.0.0.1,localhost,::1'],
])('with %j, apt has the proxy %j except for %j', (config, http, except) => {
  expect(readSite(config).aptProxies).toMatchObject({ http, except });
});

test.each([
  ['http-proxy', 'http://site:hunter2 @proxy', "not a proxy's address"],
  ['apt-https-proxy', 'http://site:hunter2@proxy:port', "not a proxy's address"],
  ['snap-http-proxy', 'http://hunter2@proxy";', "not a proxy's address"],
  ['no-proxy', 'a\nb', 'control characters'],
  ['apt-mirror', 'hunter2@mirror/ubuntu', 'not a URL'],
  ['snap-store-proxy', 'a b', "not a store's id"],
  ['snap-store-proxy-url', 'ftp://store', 'not a URL'],
  ['snap-store-assertions', './store.assert', 'not assertions'],
  ['enable-os-upgrade', 'maybe', 'expected boolean'],
  ['cloudinit-userdata', 'runcmd: [ls]', 'option "cloudinit-userdata": the YAML, line 1: runcmd'],
])('%s refuses %j, and repeats no password', async (name, value, message) => {
  const error = await plane.addModel({ [name]: value }).catch((refusal) => refusal);
  expect(error.message).toContain(message);
  expect(error.message).not.toContain('hunter2');
});

test('a proxy with no scheme is plain HTTP, for every protocol of apt', () => {
  const { https, ftp } = readSite({ 'https-proxy': 'a:1', 'apt-ftp-proxy': 'b:1' }).aptProxies;
  expect([https, ftp]).toEqual(['http://a:1', 'http://b:1']);
});

test("only a controller admin chooses LXD's image server, whose password readers do not see", async () => {
  const model = await plane.addModel({ 'image-metadata-url': 'https://site:hunter2@images' });
  const user = plane.clientFor(await plane.addUser('author'));
  const call = (route, input) => user.call(route, { model: model.uuid, ...input });
  await model.call('grant', { user: 'author', access: 'read' });
  expect((await call('getModelConfig'))['image-metadata-url'].value).toBe('https://[secret]@images');
  await model.call('grant', { user: 'author', access: 'admin' });
  await call('setModelConfig', { set: { 'hook-timeout': '1m' } });
  await expect(call('setModelConfig', { set: { 'image-metadata-url': 'https://other' } })).rejects.toThrow(
    'only controller admins',
  );
});

test('only those who may write see the credentials in a URL', async () => {
  const model = await plane.addModel({
    'juju-http-proxy': PROXY,
    'apt-mirror': 'http://token@mirror/u',
    'apt-http-proxy': 'a:b@c:1',
  });
  const user = plane.clientFor(await plane.addUser('viewer'));
  const seenWith = async (access) => {
    await model.call('grant', { user: 'viewer', access });
    const config = await user.call('getModelConfig', { model: model.uuid });
    return ['juju-http-proxy', 'apt-mirror', 'apt-http-proxy'].map((name) => config[name].value);
  };
  expect(await seenWith('read')).toEqual([
    'http://[secret]@proxy:3128',
    'http://[secret]@mirror/u',
    '[secret]@c:1',
  ]);
  expect(await seenWith('write')).toEqual([PROXY, 'http://token@mirror/u', 'a:b@c:1']);
});

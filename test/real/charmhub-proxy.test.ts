// The built CLI, Charmhub and a real proxy. Both hubs are on loopback, under a name that only these processes know.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generate } from 'selfsigned';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { LoopbackCharmhub } from '../support/charmhub.ts';
import { Charms } from '../support/charms.ts';
import { startController } from '../support/cli.ts';
import { startProxy } from '../support/proxy.ts';

const NAME = 'api.charmhub.test';
const charms = new Charms();
let wisp, proxy, plain, secure;

beforeAll(async () => {
  wisp = await startController();
  const [hosts, authority] = ['hosts', 'hub.pem'].map((name) => join(wisp.scratch, name));
  const { private: key, cert } = await generate([{ name: 'commonName', value: NAME }], {
    algorithm: 'sha256',
    extensions: [{ name: 'subjectAltName', altNames: [{ type: 2, value: NAME }] }],
  });
  writeFileSync(authority, cert);
  writeFileSync(hosts, `127.0.0.1 localhost ${NAME}\n`);
  const withHosts = ['unshare', '--mount', 'sh', '-c', 'mount --bind "$0" /etc/hosts && exec "$@"', hosts];
  [proxy, plain, secure] = await Promise.all([
    startProxy(wisp.scratch, withHosts),
    LoopbackCharmhub.start({ name: NAME }),
    LoopbackCharmhub.start({ name: NAME, tls: { key, cert } }),
  ]);
  const db = charms.write('db', { metadata: { resources: { seed: { filename: 'seed.sql' } } } });
  for (const hub of [plain, secure]) await hub.publish('db', db, { resources: { seed: 'one' } });
  const unset = ['http_proxy', 'https_proxy', 'no_proxy'].flatMap((name) => [name, name.toUpperCase()]);
  wisp.launcher = withHosts;
  wisp.environment = {
    ...Object.fromEntries(unset.map((name) => [name, ''])),
    NODE_EXTRA_CA_CERTS: authority,
  };
});
afterAll(async () => {
  await proxy?.stop();
  for (const hub of [plain, secure]) hub?.stop();
  await wisp?.stop();
  charms.dispose();
});

test('a deploy sends each call and download to the proxy, and none of those to the controller', async () => {
  await wisp.ok(`add-model m --config charmhub-url=${plain.url}`);
  const before = proxy.requests().length;
  plain.requests.length = 0;
  await wisp.ok('deploy db -n 0 --revision 1 --channel stable', { env: { http_proxy: proxy.url } });
  expect(plain.requests.filter((request) => request.includes('/files/'))).toHaveLength(2);
  await expect
    .poll(() => proxy.requests().slice(before))
    .toEqual(plain.requests.map((request) => request.replace(' ', ` ${plain.url}`)));
});

test.each(['https_proxy', 'HTTPS_PROXY'])('%s gives a tunnel to a hub with TLS', async (name) => {
  const before = proxy.requests().length;
  const words = ['download', 'db', '--charmhub-url', secure.url, '--filepath', join(wisp.scratch, name)];
  await wisp.ok(words, { env: { [name]: proxy.url.replace('http://', '') } });
  await expect.poll(() => proxy.requests().slice(before)).toContain(`CONNECT ${new URL(secure.url).host}`);
});

test('a wrong or missing password fails, and is not shown, unless the proxy is not for this hub', async () => {
  const wrong = proxy.url.replace('hunter2', 'mistyped');
  const info = (hub, env) => wisp.run(`info db --charmhub-url ${hub.url}`, { env });
  for (const refused of [
    await info(plain, { HTTP_PROXY: proxy.url.replace('site:hunter2@', '') }),
    await info(secure, { https_proxy: wrong }),
  ]) {
    expect(refused.code).toBe(1);
    expect(refused.stderr).toMatch(/40[17].*_proxy set to 127\.0\.0\.1/);
    expect(refused.stderr).not.toContain('mistyped');
  }
  for (const env of [
    { http_proxy: wrong },
    { https_proxy: wrong, no_proxy: 'other.test, .charmhub.test' },
    { https_proxy: wrong, NO_PROXY: '*' },
  ]) {
    expect(await info(secure, env)).toMatchObject({ code: 0, stderr: '' });
  }
});

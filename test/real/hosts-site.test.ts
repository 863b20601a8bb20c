// A model's proxies and mirror on a host that is enrolled, with real apt and a real proxy.

import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { appendFile, mkdir } from 'node:fs/promises';
import { createServer } from 'node:http';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { closeServer, urlOf } from '../../infra/local/http.ts';
import { Charms } from '../support/charms.ts';
import { eventually, newCli, startController } from '../support/cli.ts';
import { startProxy } from '../support/proxy.ts';
import { startHost } from '../support/sshd.ts';

/** The host has Node. If that went unnoticed, nothing would be asked of the real download site. */
const NO_MIRROR = 'http://127.0.0.1:0';
const SOURCES = `# deb http://archive.invalid/ubuntu noble main
deb http://archive.invalid/ubuntu/ noble main universe
deb-src [arch=amd64 trusted=yes] http://security.invalid/ubuntu noble-security main
deb http://deb.invalid/debian-security noble-security main
deb https://docker.invalid/ubuntu noble stable
`;
const DEB822 = 'Types: deb\nURIs: http://archive.invalid/ubuntu/\nSuites: noble-updates\nComponents: main\n';
/** snapd cannot run here. This keeps each setting in a file. */
const SNAP = `#!/bin/sh
case $1 in
  get) cat "/run/snap.$3" ;;
  set) printf '%s\\n' "\${3#*=}" >"/run/snap.\${3%%=*}" ;;
  ack) cat "$2" >/run/snap.assertions ;;
esac
`;

const charms = new Charms();
let wisp, proxy, host;
let models = 0;

beforeAll(async () => {
  wisp = await startController();
  proxy = await startProxy(wisp.scratch);
});
afterAll(async () => {
  await proxy?.stop();
  await wisp?.stop();
  charms.dispose();
});
beforeEach(async () => {
  host = await startHost({ shared: [charms.shared] });
  for (const folder of ['/etc/profile.d', '/etc/apt/apt.conf.d'])
    await mkdir(host.path(folder), { recursive: true });
  await host.write('/etc/os-release', 'ID=ubuntu\nVERSION_ID="24.04"\nVERSION_CODENAME=noble\n');
  await host.write('/etc/apt/sources.list', SOURCES);
  await host.write('/etc/apt/sources.list.d/ubuntu.sources', DEB822);
  await host.write('/etc/juju-proxy.conf', "# The admin's own\n");
  await host.write(
    '/usr/local/sbin/apt-get',
    '#!/bin/sh\necho "$*" >>/run/apt-get\necho "E: no archive"\nexit 100\n',
  );
  return () => host.stop();
});

const read = (path) => readFileSync(host.path(path), 'utf8');
const output = async (script) => (await host.sh(script)).output.trim();
const etc = async () => Object.entries(await host.files()).filter(([path]) => path.startsWith('/etc/'));

async function enrol(settings) {
  const config = { 'node-download-url': NO_MIRROR, ...settings };
  const { name } = await wisp.client.call('addModel', { name: `m${++models}`, cloud: 'manual', config });
  await wisp.ok(`switch ${name}`);
  return wisp.run('add-machine ssh:root@box', host.client);
}

async function uninstall() {
  await wisp.ok('remove-machine 0 -y --until-gone');
  await eventually(() => expect(existsSync(host.path('/var/lib/wisp'))).toBe(false));
}

test('a host is left as it is by a model that sets nothing', async () => {
  const before = await etc();
  expect((await enrol({})).code).toBe(0);
  expect(await etc()).toEqual(before);
  expect(existsSync(host.path('/run/apt-get'))).toBe(false);
  await uninstall();
});

test('a host gets the proxies and the mirror, and loses them with its agent', async () => {
  await host.write('/usr/local/sbin/snap', SNAP);
  await host.write('/run/snap.proxy.http', 'http://earlier.invalid\n');
  const before = await etc();
  const mirror = "http://mirror.invalid/it's&$HOME";
  const { stderr } = await enrol({
    'http-proxy': proxy.url,
    'no-proxy': 'localhost, ::1,mirror.invalid',
    'apt-mirror': mirror,
    'snap-http-proxy': 'http://snaps.invalid:3128',
    'snap-store-proxy': 'abc123',
    'snap-store-assertions': '\ufefftype: store\r\nstore: abc123\r\n\r\nAAAA\r\n',
    'enable-os-refresh-update': true,
  });
  expect(stderr).toContain('WARNING apt-get update failed: E: no archive');
  expect(read('/run/apt-get')).toMatch(/^.* update\n$/);

  expect(await output('. /etc/profile.d/juju-proxy.sh; printenv http_proxy')).toBe(proxy.url);
  expect(read('/etc/juju-proxy-systemd.conf')).toContain(`DefaultEnvironment="http_proxy=${proxy.url}" `);
  expect(
    (await output('apt-config dump Acquire::http::Proxy'))
      .split('\n')
      .filter((line) => !line.startsWith('W:')),
  ).toEqual([
    `Acquire::http::Proxy "${proxy.url}";`,
    'Acquire::http::Proxy::localhost "DIRECT";',
    'Acquire::http::Proxy::mirror.invalid "DIRECT";',
  ]);
  for (const path of ['/etc/juju-proxy.conf', '/etc/apt/apt.conf.d/95-juju-proxy-settings'])
    expect(statSync(host.path(path)).mode & 0o777).toBe(0o640);
  expect(read('/etc/apt/sources.list').split('\n')).toEqual([
    '# deb http://archive.invalid/ubuntu noble main',
    `deb ${mirror} noble main universe`,
    `deb-src [arch=amd64 trusted=yes] ${mirror} noble-security main`,
    ...SOURCES.split('\n').slice(3),
  ]);
  expect(read('/etc/apt/sources.list.d/ubuntu.sources').split('\n')[1]).toBe(`URIs: ${mirror}`);
  expect(await output('cd /run; cat snap.proxy.http snap.proxy.store snap.assertions')).toBe(
    'http://snaps.invalid:3128\nabc123\ntype: store\nstore: abc123\n\nAAAA',
  );
  expect((await wisp.ok('exec --machine 0 printenv HTTP_PROXY')).stdout.trim()).toBe(proxy.url);

  await uninstall();
  expect(await etc()).toEqual(before);
  expect(await output('cd /run; cat snap.proxy.http snap.proxy.store')).toBe('http://earlier.invalid');
});

test("a store proxy's URL gives snapd the assertions and the id, in place of those that are set", async () => {
  const assertions = 'type: account-key\n\nAAAA\n\ntype: store\nstore: fetched\n\nBBBB';
  const store = createServer(({ url }, response) =>
    response.end(url === '/v2/auth/store/assertions' ? assertions : ''),
  );
  await once(store.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => closeServer(store));
  await host.write('/usr/local/sbin/snap', SNAP);
  await enrol({ 'snap-store-proxy-url': `${urlOf(store)}/`, 'snap-store-proxy': 'given' });
  expect(await output('cd /run; cat snap.proxy.store snap.assertions')).toBe(`fetched\n${assertions}`);
  await uninstall();
});

test("a file that the host's admin has changed since is left as they made it", async () => {
  await enrol({ 'apt-mirror': 'http://mirror.invalid' });
  await appendFile(host.path('/etc/apt/sources.list'), '# Mine\n');
  const edited = read('/etc/apt/sources.list');
  await uninstall();
  expect([read('/etc/apt/sources.list'), read('/etc/apt/sources.list.d/ubuntu.sources')]).toEqual([
    edited,
    DEB822,
  ]);
});

test('Node is asked for through the proxy, and an enrolment that fails takes everything back', async () => {
  await host.write('/usr/local/sbin/node', '#!/bin/sh\nexit 1\n');
  const before = await host.files();
  const { code, stderr } = await enrol({
    'juju-http-proxy': proxy.url,
    'juju-no-proxy': '',
    'node-download-url': `${wisp.url}/no-node`,
    'apt-mirror': 'http://mirror.invalid',
    'enable-os-upgrade': true,
  });
  expect([code, stderr]).toEqual([1, expect.stringContaining('could not download')]);
  await expect
    .poll(() => proxy.requests())
    .toContainEqual(expect.stringContaining(`GET ${wisp.url}/no-node/`));
  expect(await host.files()).toEqual(before);
});

test('an agent with no direct way to its controller goes through the proxy, for its charm and its wake-ups too', async () => {
  // To the host alone, this name is an address where nothing listens.
  await host.write('/etc/hosts', '127.0.0.9 localhost\n');
  const owner = await newCli();
  onTestFinished(() => owner.stop());
  const bootstrap = `bootstrap manual/root@box far --listen localhost --config node-download-url=${NO_MIRROR}`;
  const mistyped = await owner.run(`${bootstrap} --config htps-proxy=${proxy.url}`, host.client);
  expect(mistyped.stderr).toMatch(/unknown option "htps-proxy".* https-proxy,/s);
  expect(await owner.records()).toEqual([]);
  await owner.ok(`${bootstrap} --config https-proxy=${proxy.url} --config no-proxy=`, host.client);
  const [{ local }] = await owner.records();

  await owner.ok(['deploy', charms.write('app', { hooks: { start: 'note proxy printenv https_proxy' } })]);
  await expect.poll(() => charms.note('app/0', 'proxy')).toBe(proxy.url);
  expect(proxy.requests()).toContain(`CONNECT ${new URL(local.tls.apiUrl).host}`);
  expect(await output('cat /var/lib/wisp/machines/*/agent.log')).toBe('ready');
  await owner.ok('destroy-model default -y --fail-on-leftovers');
});

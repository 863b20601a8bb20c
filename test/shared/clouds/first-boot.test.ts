// What cloud-init is told. test/real/lxd has what it then does.

import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { readCustomUserData } from '../../../shared/clouds/custom-user-data.ts';
import { draftUserData, userDataOf } from '../../../shared/clouds/first-boot.ts';
import { hashToken } from '../../../shared/contract/api/token.ts';
import { WispError } from '../../../shared/contract/errors.ts';
import { readsOrRefuses } from '../../support/properties.ts';

const token = 'wisp_single-use';
const [controllerUuid, modelUuid] = [randomUUID(), randomUUID()];
const agent = { apiUrl: 'https://api.site.invalid', token, controllerUuid, modelUuid, machine: '0' };
const draftFor = (config = {}) => draftUserData({ id: 'abc', kind: 'machine', config, agent });
const cloudConfigFor = (config) => parse(draftFor(config), { version: '1.1' });

const CUSTOM = `#cloud-config
packages: [jq, 0ad]
preruncmd:
  - true
  - [sleep, 1.0]
postruncmd:
  - |
    echo "it's done"
    echo again
package_upgrade: no
apt: {conf: 'APT::Install-Recommends "0";'}
write_files:
  - {path: /etc/key, permissions: '0600', content: !!binary /wA=}
`;

test('the draft lacks the token, and an older release’s script gets it too', () => {
  expect(draftFor()).toMatch(/^#cloud-config\n/);
  expect(draftFor()).not.toContain(token);
  expect(userDataOf(draftFor(), token)).toContain(`"token": "${token}"`);
  expect(userDataOf(`#!/bin/sh\necho ${hashToken(token)}\n`, token)).toBe(`#!/bin/sh\necho ${token}\n`);
});

test('packages are updated and upgraded unless the model says otherwise', () => {
  expect(cloudConfigFor({})).toMatchObject({ package_update: true, package_upgrade: true });
  expect(cloudConfigFor({ 'enable-os-upgrade': false })).toMatchObject({
    package_update: true,
    package_upgrade: false,
  });
  expect(cloudConfigFor({ 'enable-os-refresh-update': false }).package_update).toBe(false);
});

test("a user's commands go around the installation, and their other keys reach cloud-init", () => {
  const { runcmd, ...rest } = cloudConfigFor({
    'cloudinit-userdata': CUSTOM,
    'apt-mirror': 'http://m.invalid',
  });
  expect(runcmd.slice(0, 2)).toEqual(['true', ['sleep', '1.0']]);
  expect(runcmd.at(-1)).toBe(`echo "it's done"\necho again\n`);
  expect(rest).toEqual({
    packages: ['jq', '0ad'],
    package_update: true,
    package_upgrade: false,
    apt: { preserve_sources_list: true, conf: 'APT::Install-Recommends "0";' },
    write_files: [{ path: '/etc/key', permissions: '0600', content: Buffer.from([255, 0]) }],
    users: expect.any(Array),
    bootcmd: expect.any(Array),
  });
});

test('cloudinit-userdata reads the same as Windows saves it', () => {
  const saved = `\ufeff${CUSTOM.replaceAll('\n', '\r\n')}\r\n \r\n`;
  expect(draftFor({ 'cloudinit-userdata': saved })).toBe(draftFor({ 'cloudinit-userdata': CUSTOM }));
});

test.each([
  ['users: [me]', 'line 1: users: it is not allowed'],
  [
    'packages: []\nruncmd: [ls]',
    'line 2: runcmd: it is not allowed, since Wisp sets it; use preruncmd or postruncmd',
  ],
  ['bootcmd:', 'bootcmd: it is not allowed'],
  ['packages: jq', 'packages: expected a list'],
  ['packages: [[jq, 1]]', 'packages.0: expected text'],
  ['preruncmd:\n- echo a: b', 'line 2: preruncmd.0: expected a line of shell'],
  ['#!/bin/sh\necho hello', 'expected a mapping'],
  ['a:\n\tb: c', 'line 2: the line is indented with a tab'],
])('cloudinit-userdata refuses %j', (text, message) =>
  expect(() => readCustomUserData(text)).toThrow(message),
);

test('any cloudinit-userdata is refused, or leaves the agent its installation', () => {
  readsOrRefuses(readCustomUserData, WispError, [CUSTOM, '', '# nothing'], (_, text) => {
    const { users, runcmd } = cloudConfigFor({ 'cloudinit-userdata': text });
    expect(users[1].name).toBe('ubuntu');
    expect(runcmd.join()).toContain(hashToken(token));
  });
});

test('settings stay text in the shell', () => {
  const odd = "http://it's:$(x)`y`;%20@proxy.invalid:3128";
  const names = [
    'http-proxy',
    'https-proxy',
    'no-proxy',
    'apt-mirror',
    'snap-http-proxy',
    'snap-store-proxy-url',
  ];
  const config = {
    ...Object.fromEntries(names.map((name) => [name, odd])),
    'cloudinit-userdata': 'postruncmd: [ls]',
  };
  const { bootcmd, runcmd } = cloudConfigFor(config);
  const sh = (flag, input) => spawnSync('sh', [flag], { input, encoding: 'utf8' });
  for (const script of [bootcmd, runcmd])
    expect(sh('-n', script.join('\n'))).toMatchObject({ status: 0, stderr: '' });
  expect(sh('-s', `${runcmd.at(-2)}\nprintenv HTTP_PROXY`).stdout).toBe(`${odd}\n`);
});

test.each([
  [{}, undefined],
  [{ 'https-proxy': 'squid:3128' }, 'http://squid:3128/'],
  [{ 'juju-https-proxy': 'http://squid:3128', 'juju-no-proxy': 'te.invalid' }, 'http://squid:3128/'],
  [{ 'https-proxy': 'squid:3128', 'no-proxy': 'a, .site.invalid' }, undefined],
  [{ 'https-proxy': 'socks5://squid:1080' }, undefined],
])('with %j, the proxy that the agent may turn to is %s', (config, proxy) => {
  expect(/"proxy": "(.*)"/.exec(draftFor(config))?.[1]).toBe(proxy);
});

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { readCloudFile, readCredentialsFile } from '../../../cli/cloud/files.ts';

const directory = mkdtempSync(join(tmpdir(), 'wisp-clouds-'));
afterAll(() => rmSync(directory, { recursive: true }));

/** As a Windows editor saves it. */
function saved(...lines) {
  const path = join(directory, 'file.yaml');
  writeFileSync(path, `\uFEFF${lines.join('\r\n')}\r\n`);
  return path;
}
const cloud = (...keys) =>
  readCloudFile(saved('clouds:', '  lab:', '    type: ec2', ...keys.map((key) => `    ${key}`)), 'lab');
const ENDPOINT = 'http://127.0.0.1:9';

test.each([
  [['description:', 'auth-types:', 'regions:'], {}],
  [
    [`endpoint: ${ENDPOINT}`, 'regions:', '  eu-west-1:', '  us-east-1: {}'],
    { endpoint: ENDPOINT, region: 'eu-west-1' },
  ],
  [['regions:', `  eu-west-1: {endpoint: "${ENDPOINT}"}`], { endpoint: ENDPOINT, region: 'eu-west-1' }],
])('a cloud with %j is read', async (keys, expected) => {
  expect(await cloud(...keys)).toEqual({ name: 'lab', type: 'ec2', ...expected });
});

test.each([
  [['endpoint:'], 'line 4: clouds.lab.endpoint: expected text, got nothing'],
  [
    ['regions:', `  eu-west-1: {endpoint: "${ENDPOINT}"}`, '  us-east-1:'],
    'its regions have different endpoints',
  ],
])('a cloud with %j is not taken for AWS itself', async (keys, cause) => {
  await expect(cloud(...keys)).rejects.toThrow(cause);
});

test('credentials may have empty defaults, and their values stay as typed', async () => {
  const path = saved(
    'credentials:',
    '  other:',
    '  lab:',
    '    default-credential:',
    '    default-region:',
    '    ci: {auth-type: access-key, access-key: 0123, secret-key: 1e3}',
  );
  expect(await readCredentialsFile(path, 'lab')).toEqual([
    { name: 'ci', authType: 'access-key', attributes: { 'access-key': '0123', 'secret-key': '1e3' } },
  ]);
});

const lxd = (endpoint) =>
  readCloudFile(
    saved(
      'clouds:',
      '  lab:',
      '    type: lxd',
      '    auth-types: [interactive, certificate]',
      `    endpoint: "${endpoint}"`,
      '    config: {ssl-hostname-verification: false}',
    ),
    'lab',
  );

test.each([
  ['10.0.0.5', 'https://10.0.0.5:8443'],
  ['rack.example:443', 'https://rack.example:443'],
  ['https://[fd00::1]/', 'https://[fd00::1]:8443'],
  ['https://rack.example:9443 ', 'https://rack.example:9443'],
])('an LXD at %j is at %s', async (written, endpoint) => {
  expect(await lxd(written)).toEqual({ name: 'lab', type: 'lxd', endpoint });
});

test.each(['http://rack.example', 'unix:///var/lib/lxd/unix.socket', 'https://rack.example/1.0', ''])(
  'an LXD at %j is refused',
  async (written) => {
    await expect(lxd(written)).rejects.toThrow('line 5: clouds.lab.endpoint: expected https://HOST[:PORT]');
  },
);

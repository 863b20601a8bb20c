// What scripts that were written for Juju do, through a link named `juju`.
import { execFile, execFileSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Charms } from '../support/charms.ts';
import { startController, WISP } from '../support/cli.ts';

const charms = new Charms();
let wisp;

async function juju(line, env = {}) {
  const words = [join(wisp.scratch, 'juju'), ...line.split(' ')];
  return (await promisify(execFile)(process.execPath, words, { env: { WISP_HOME: wisp.home, ...env } }))
    .stdout;
}

beforeAll(async () => {
  wisp = await startController({ config: { 'agent-poll-interval': '250ms' } });
  symlinkSync(WISP, join(wisp.scratch, 'juju'));
  const hooks = {
    start: 'open-port 80; status-set active',
    'db-relation-joined': 'relation-set from="$JUJU_UNIT_NAME"; relation-set --app tier=gold',
  };
  await wisp.ok('add-model m');
  await wisp.client.call('addModel', { name: 'other' });
  await Promise.all([
    wisp.ok(['deploy', charms.write('store', { metadata: { provides: { db: 'kv' } }, hooks })]),
    wisp.ok(['deploy', charms.write('web', { metadata: { requires: { db: 'kv' } }, hooks })]),
  ]);
  await wisp.ok('integrate store web');
  await wisp.untilActive('m', 2);
});
afterAll(async () => {
  await wisp?.stop();
  charms.dispose();
});

test("as juju, it has Juju's version and reads JUJU_MODEL", async () => {
  expect(await juju('version')).toMatch(/^3\.6\.8-linux-\w+\n$/);
  expect(JSON.parse(await juju('status --format=json', { JUJU_MODEL: 'other' })).model.name).toBe('other');
});

test("show-unit and show-application have Juju's shapes", async () => {
  const [units, applications] = await Promise.all(
    ['show-unit web/leader', 'show-application store'].map((line) => wisp.json(line)),
  );
  expect(units['web/0']).toMatchObject({
    'opened-ports': ['80/tcp'],
    charm: 'local:web-0',
    leader: true,
    'relation-info': [
      {
        endpoint: 'db',
        'related-endpoint': 'db',
        'application-data': { tier: 'gold' },
        'local-unit': { 'in-scope': true, data: { from: 'web/0' } },
        'related-units': { 'store/0': { 'in-scope': true, data: { from: 'store/0' } } },
      },
    ],
  });
  expect(applications.store).toMatchObject({
    charm: 'store',
    principal: true,
    'endpoint-bindings': { db: 'alpha' },
  });
});

test('ssh and scp reach a unit of the local cloud, and pass on its exit code', async () => {
  await wisp.ok(['scp', '--', join(charms.directory, 'store/metadata.yaml'), 'web/0:copy']);
  expect(
    await wisp.run(['ssh', 'web/leader', 'grep', '--color=never', '^name', 'copy; exit 7']),
  ).toMatchObject({
    code: 7,
    stdout: 'name: store\n',
    stderr: '',
  });
});

test('an SSH key is added once and removed by the fingerprint that ssh-keygen gives', async () => {
  const path = join(wisp.scratch, 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', 'me@laptop', '-f', path]);
  const key = readFileSync(`${path}.pub`, 'utf8');
  const [, md5] = /MD5:(\S+)/.exec(execFileSync('ssh-keygen', ['-lE', 'md5', '-f', path]).toString());
  const change = (input) => wisp.client.call('changeSshKeys', { model: 'm', ...input });

  await wisp.ok(['add-ssh-key', key, key.replace('\n', '\r\n')]);
  expect((await wisp.ok('ssh-keys')).stdout).toBe(`Keys used in model: m\n${md5} (me@laptop)\n`);
  for (const text of [readFileSync(path, 'utf8'), key.slice(0, 60), ''])
    await expect(change({ add: [text] })).rejects.toThrow('not an OpenSSH public key');
  await change({ remove: [md5] });
  await expect(change({ remove: ['me@laptop'] })).rejects.toThrow('no key has');
});

test('wait-for ends when its query holds, or says what it saw instead', async () => {
  const [reached, late] = await Promise.all([
    wisp.ok('wait-for application store'),
    wisp.run('wait-for unit store/0 --query workload-status=="blocked" --timeout 1s'),
  ]);
  expect(reached.stdout).toContain('status: active');
  expect(late).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/timed out after 1s.*"workload-status":"active"/s),
  });

  const gone = wisp.ok('wait-for application web --query life=="dead"');
  await wisp.client.call('remove', { model: 'm', target: { kind: 'application', id: 'web' } });
  expect((await gone).stderr).toContain('application "web" has been removed');
  expect((await wisp.status('m')).applications.web).toBeUndefined();
});

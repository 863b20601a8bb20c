import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { encodeInvitation } from '../../cli/registration.ts';
import { hashToken, newToken } from '../../shared/contract/api/token.ts';
import { newCli, startController } from '../support/cli.ts';

let admin;
beforeAll(async () => {
  admin = await startController();
  for (const name of ['web', 'private']) await admin.client.call('addModel', { name });
});
afterAll(() => admin?.stop());

async function newClient() {
  const cli = await newCli();
  onTestFinished(() => cli.stop());
  return cli;
}

const printedCommand = ({ stdout }) => /wisp (register .*)/.exec(stdout)[1];

it('registers a user once, and gives them only what they are granted', async () => {
  const user = await newClient();
  const register = printedCommand(await admin.ok('add-user ci'));
  await user.ok(`${register} --name work`);
  expect((await user.run(`${register} --name again`)).code).toBe(1);
  expect(await user.json('whoami')).toEqual({ controller: 'work', user: 'ci', access: 'login' });
  expect([user.home, join(user.home, 'client.json')].map((path) => statSync(path).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);

  const granted = await admin.run('grant ci write absent web');
  expect(granted).toMatchObject({ code: 1, stdout: 'ci has write access to model "web".\n' });
  expect((await user.json('models')).models.map((model) => model['short-name'])).toEqual(['web']);
  await user.ok('model-config -m web hook-timeout=1m');
  expect((await user.run('destroy-model web --no-prompt')).stderr).toMatch(/cannot destroy model: .*admin/);

  expect((await admin.ok('revoke ci write web')).stdout).toBe('ci has read access to model "web".\n');
  expect((await user.run('model-config -m web hook-timeout=2m')).code).toBe(1);
  await admin.ok('grant ci superuser');
  expect(await user.json('users')).toContainEqual(
    expect.objectContaining({ 'user-name': 'ci', access: 'superuser' }),
  );
  await admin.ok('revoke ci superuser');
  expect((await user.run('users')).code).toBe(1);

  const again = printedCommand(await admin.ok('reset-user ci'));
  expect((await user.run('whoami')).code).toBe(1);
  await user.ok(`${again} --name work`);
  await user.ok('status -m web');

  await admin.ok('remove-user ci', { stdin: 'y\n' });
  expect((await user.run('status -m web')).code).toBe(1);
  await user.ok('unregister work --no-prompt');
  expect(await user.records()).toEqual([]);
});

it('registers by address, with the one-time token on standard input', async () => {
  const user = await newClient();
  const token = newToken();
  await admin.client.call('addUser', { name: 'first', registrationHash: hashToken(token) });
  const { output } = await user.ok(`register --url ${admin.url}/ --name prod`, { stdin: `${token}\r\n` });
  expect(output).toContain('Registered as first');
  expect(output + readFileSync(join(user.home, 'client.json'), 'utf8')).not.toContain(token);
});

it('sends no token to a controller that is not the one in the registration', async () => {
  const requests = [];
  const other = createServer((request, response) => {
    requests.push([request.url, request.headers.authorization]);
    response.end(JSON.stringify({ uuid: 'other\x1b[2J', version: '0' }));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => other.close());
  await once(other, 'listening');
  const record = { apiUrl: `http://127.0.0.1:${other.address().port}`, uuid: admin.uuid, name: 'test' };
  const { code, stderr } = await (await newClient()).run(['register', encodeInvitation(record, newToken())]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/a different controller answers at .*other\\u001b/);
  expect(requests).toEqual([['/v1/identity', undefined]]);
});

it('keeps hold of a local controller when its admin is reset', async () => {
  expect((await admin.run('unregister test --no-prompt')).stderr).toContain('wisp kill-controller test');
  await admin.ok(printedCommand(await admin.ok('reset-user admin')));
  expect((await admin.json('show-controller')).test).toMatchObject({
    state: 'running',
    clouds: ['local', 'manual', 'aws'],
  });
});

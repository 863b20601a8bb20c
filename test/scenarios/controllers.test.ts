import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { closeServer, listenOnLoopback } from '../../infra/local/http.ts';
import { WispClient } from '../../shared/contract/api/client.ts';
import { Charms } from '../support/charms.ts';
import { startController } from '../support/cli.ts';
import { isRunning } from '../support/processes.ts';

// These run in order, through the life of one controller.

const charms = new Charms();
let one;
const machine = async () => (await one.status('m')).machines['0'];

async function clientOf(name) {
  const { apiUrl, token } = (await one.records()).find((record) => record.name === name);
  return new WispClient({ url: apiUrl, token });
}

/** As `add-k8s` leaves it, but with nothing at its endpoint. */
const addDeadCluster = (client) =>
  client.call('addCloud', {
    name: 'k8s',
    type: 'kubernetes',
    endpoint: 'https://127.0.0.1:9',
    settings: { 'cluster-role': 'wisp-1' },
  });

beforeAll(async () => {
  one = await startController({ name: 'one', config: { 'force-grace': '7s' } });
  await one.ok('add-model m');
  const metadata = { storage: { data: { type: 'filesystem' } } };
  await one.ok([
    'deploy',
    charms.write('db', {
      metadata,
      hooks: { install: 'echo kept > "$(storage-get -s data/0 location)/file"' },
    }),
  ]);
  await one.untilStatus('m', () => charms.trace('db/0').includes('start'));
});
afterAll(async () => {
  await one?.stop();
  charms.dispose();
});

it('refuses a second start, a taken name and a taken port, and leaves nothing of them', async () => {
  expect(await one.run('start-controller one')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('already running'),
  });
  expect((await one.run('bootstrap local one')).stderr).toContain('controller "one" already exists');
  const { port } = new URL(one.url);
  expect(await one.run(`bootstrap local two --port ${port}`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(port),
  });
  expect(readdirSync(join(one.home, 'controllers'))).toEqual([basename(one.dataDirectory)]);
  expect((await one.ok('controllers')).output).toMatch(
    /^Controller .*\none\* +m +admin +running +http\S+\n$/,
  );
});

it('runs two controllers side by side', async () => {
  await one.ok('bootstrap local two --no-switch');
  await one.ok('add-model m -c two --no-switch');
  expect(await one.json('status -m two:m')).toMatchObject({ model: { controller: 'two' }, machines: {} });
  expect((await one.ok('switch two:m')).stdout).toBe('one:m -> two:m\n');
  expect(Object.keys((await one.json('status', { env: { WISP_MODEL: 'one:m' } })).applications)).toEqual([
    'db',
  ]);
});

it('destroys a controller once told what to do with its models, and names an account that stays', async () => {
  const client = await clientOf('two');
  await addDeadCluster(client);
  await client.call('addMachines', { model: 'm' });
  expect(await one.run('destroy-controller two --no-prompt')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('it has 1 model (m)'),
  });
  const { output } = await one.ok('destroy-controller two --destroy-all-models --force --model-timeout 0', {
    stdin: 'two\n',
  });
  expect(output).toMatch(
    /will delete service account wisp-1.*kubectl delete clusterrole wisp-1.*is destroyed/s,
  );
  expect(readdirSync(join(one.home, 'controllers'))).toEqual([basename(one.dataDirectory)]);
  expect((await one.ok('switch one')).stdout).toBe('-> one:m\n');
});

it('loses no setting when commands write at once', async () => {
  const tokens = await Promise.all(
    ['aa', 'bb', 'cc', 'dd'].map(async (user) => [
      user,
      /wisp (register \S+)/.exec((await one.ok(`add-user ${user}`)).stdout)[1],
    ]),
  );
  await Promise.all(tokens.map(([user, register]) => one.ok(`${register} --name as-${user}`)));
  expect((await one.records()).map(({ name }) => name).sort()).toEqual([
    'as-aa',
    'as-bb',
    'as-cc',
    'as-dd',
    'one',
  ]);
  await one.ok('switch one');
});

it('leaves agents running when it is stopped, and says how to start it', async () => {
  const agent = (await machine())['agent-pid'];
  await one.ok('stop-controller one');
  expect(isRunning(agent)).toBe(true);
  expect(await one.run('status')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('wisp start-controller one'),
  });
  await one.ok('start-controller one');
  expect((await machine())['agent-pid']).toBe(agent);
});

it('is not listed as merely running while it does not answer', async () => {
  const { pid } = (await one.json('show-controller')).one;
  process.kill(pid, 'SIGSTOP');
  const { stdout } = await one.run('controllers').finally(() => process.kill(pid, 'SIGCONT'));
  expect(stdout).toMatch(/^one\* .* running .*is unreachable/m);
});

it('carries on after kill -9, and restarts a missing agent', async () => {
  const agent = (await machine())['agent-pid'];
  await one.crash();
  process.kill(agent, 'SIGKILL');
  await one.ok('start-controller one');
  await expect.poll(async () => (await machine())['agent-pid']).not.toBeOneOf([agent, undefined]);
  const { one: shown } = await one.json('show-controller');
  expect(shown).toMatchObject({ uuid: one.uuid, 'api-url': one.url, settings: { 'force-grace': '7s' } });
  expect([shown.pid, (await machine())['agent-pid']].map(isRunning)).toEqual([true, true]);
});

it('upgrades in place, and keeps its agents and the settings that are not named', async () => {
  const agent = (await machine())['agent-pid'];
  await one.ok('upgrade-controller --config destroy-timeout=1h');
  const { settings } = (await one.json('show-controller')).one;
  expect(settings).toMatchObject({ 'force-grace': '7s', 'destroy-timeout': '1h' });
  expect((await machine())['agent-pid']).toBe(agent);
});

it('forgets nothing until it is killed whole, and then keeps its storage', async () => {
  const { directory, 'agent-pid': agent } = await machine();
  const { location } = (await one.status('m')).storage.storage['data/0'];
  expect((await one.run('kill-controller one')).stderr).toMatch(
    /will delete 1 machine.*will keep 1 storage volume.*--no-prompt/s,
  );

  const tag = join(one.cloudDirectory, 'tags', `${basename(directory)}.json`);
  renameSync(tag, `${tag}.aside`);
  mkdirSync(tag);
  const refused = await one.run('kill-controller one --no-prompt');
  rmdirSync(tag);
  renameSync(`${tag}.aside`, tag);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('its records are kept') });

  await one.ok('start-controller one');
  await addDeadCluster(one.client);
  const credential = {
    name: 'key',
    authType: 'access-key',
    attributes: { 'access-key': 'a', 'secret-key': 'b' },
  };
  const lab = { name: 'lab', type: 'ec2', endpoint: 'http://127.0.0.1:9', region: 'us-east-1', credential };
  await one.client.call('addCloud', lab);
  await one.client.call('addModel', { name: 'far', cloud: 'lab' });
  await one.ok('stop-controller one');
  const squatter = await listenOnLoopback(Number(new URL(one.url).port));
  onTestFinished(() => closeServer(squatter));
  expect(await one.run('kill-controller one --no-prompt')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('only it keeps track of 1 cloud resource'),
  });

  const { stdout, stderr } = await one.ok('kill-controller one --no-prompt --abandon-resources');
  expect(stdout).toContain(location);
  expect(stderr).toMatch(/nothing will delete.*of model far, in cloud lab.*delete clusterrole wisp-1/s);
  expect(readFileSync(join(location, 'file'), 'utf8')).toBe('kept\n');
  expect([isRunning(agent), existsSync(directory), existsSync(one.dataDirectory)]).toEqual([
    false,
    false,
    false,
  ]);
  expect((await one.records()).map(({ name }) => name)).not.toContain('one');
});

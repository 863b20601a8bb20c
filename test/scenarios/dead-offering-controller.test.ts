// A controller that vanishes is noticed, and is polled no longer than someone needs it.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Charms } from '../support/charms.ts';
import { eventually, startController } from '../support/cli.ts';
import { scheduleNames } from '../support/database.ts';
import { expectNoResidue } from '../support/residue.ts';

const charms = new Charms();
const server = charms.write('server', {
  metadata: { provides: { db: 'kv' } },
  hooks: {
    start: 'status-set active serving',
    'db-relation-changed':
      'relation-set --app greeting="$(relation-get --app name "$JUJU_REMOTE_APP") from $JUJU_MODEL_NAME"',
  },
});
const client = charms.write('client', {
  metadata: { requires: { db: 'kv' } },
  hooks: {
    'db-relation-created': 'relation-set --app name=hello',
    'db-relation-changed': 'status-set active "$(relation-get --app greeting "$JUJU_REMOTE_APP")"',
  },
});
let wisp;

beforeAll(async () => {
  wisp = await startController({ name: 'near', config: { 'offer-poll-interval': '1s' } });
});
afterAll(async () => {
  await wisp.stop();
  charms.dispose();
});

/** Another controller in the same client, with an offer `MODEL.db`. */
async function offeringController(name, model) {
  await wisp.ok(['bootstrap', 'local', name, '--config', 'isolation=none']);
  await wisp.ok(['add-model', model]);
  await wisp.ok(['deploy', server, 'db']);
  await wisp.ok('offer db:db');
  await wisp.ok('switch near');
  const { pid, uuid, 'api-url': url } = (await wisp.json(['show-controller', name]))[name];
  return { pid, uuid, port: new URL(url).port };
}

const untilSaas = (model, expected) =>
  wisp.untilStatus(model, (status) =>
    expect(status['application-endpoints'].db['application-status']).toMatchObject(expected),
  );
const failing = (cause) => ({ current: 'error', message: expect.stringContaining(cause) });
const untilGreeted = (from) =>
  wisp.untilStatus('app', ({ applications }) =>
    expect(applications.client['application-status'].message).toBe(`hello from ${from}`),
  );
const untilSchedules = (count) =>
  eventually(async () => expect(await scheduleNames(wisp.dataDirectory)).toHaveLength(count));

test('an outage shows and heals, an impostor is found out, and its successor can be related to', async () => {
  const first = await offeringController('far', 'one');
  await wisp.ok('add-model app');
  await wisp.ok(['deploy', client]);
  await wisp.ok('integrate client far:admin/one.db');
  await untilGreeted('one');
  await untilSaas('app', { current: 'active', message: 'serving' });

  process.kill(first.pid, 'SIGKILL');
  await untilSaas('app', failing('is unreachable'));
  expect((await wisp.ok('status -m app')).stdout).toMatch(/^db +error .*unreachable/m);
  expect(await wisp.json('remote-controllers')).toMatchObject([
    { name: 'far', consumers: [{ model: 'app', saas: 'db' }], 'last-error': { reason: 'unreachable' } },
  ]);
  await wisp.ok('start-controller far');
  await untilSaas('app', { current: 'active' });
  expect(charms.trace('client/0')).not.toMatch(/departed|broken/);

  await wisp.ok('kill-controller far --no-prompt');
  await wisp.ok([
    'bootstrap',
    'local',
    'far',
    '--port',
    first.port,
    '--no-switch',
    '--config=isolation=none',
  ]);
  await untilSaas('app', failing('a different controller is now at'));
  await wisp.ok('kill-controller far --no-prompt');
  const successor = await offeringController('far', 'two');
  await untilSaas('app', failing('is unreachable'));
  const moved = await wisp.run(`update-remote-controller far http://127.0.0.1:${successor.port}`);
  expect([moved.code, moved.stderr]).toEqual([1, expect.stringContaining('a different controller')]);

  const graceful = await wisp.run('remove-saas -m app db --until-gone --timeout 1s');
  expect([graceful.code, graceful.stderr]).toEqual([3, expect.stringContaining('[remote-error]')]);
  await wisp.ok('remove-saas -m app db --force --until-gone');
  await untilSchedules(0);
  expect(charms.trace('client/0')).toMatch(/db-relation-departed\(db\/0\) db-relation-broken$/);

  await wisp.ok('integrate -m app client far:two.db');
  await untilGreeted('two');
  expect(await scheduleNames(wisp.dataDirectory)).toEqual([expect.stringContaining(successor.uuid)]);
  await wisp.ok('destroy-model app --no-prompt');
  await untilSchedules(0);
  await expectNoResidue(wisp);
});

test('one schedule serves two models, and with the last of them all polling stops', async () => {
  const { pid, port } = await offeringController('gone', 'three');
  for (const name of ['left', 'right']) {
    await wisp.client.call('addModel', { name });
    await wisp.ok(`consume -m ${name} gone:three.db`);
  }
  await untilSchedules(1);
  const [schedule] = await scheduleNames(wisp.dataDirectory);

  process.kill(pid, 'SIGKILL');
  await untilSaas('right', failing('is unreachable'));
  let requests = 0;
  const listener = createServer(({ url, headers }, response) => {
    // The dead controller's own agent still calls it too.
    if (!url.startsWith('/v1/agent/') && !headers.upgrade) requests++;
    response.end();
  });
  await once(listener.listen(Number(port), '127.0.0.1'), 'listening');
  try {
    await wisp.ok('remove-saas -m left db --force --until-gone');
    const before = requests;
    await eventually(() => expect(requests).toBeGreaterThan(before));
    expect(await scheduleNames(wisp.dataDirectory)).toEqual([schedule]);

    await wisp.ok('destroy-model right --no-prompt --force');
    await untilSchedules(0);
    await expectNoResidue(wisp);
    expect(await wisp.json('remote-controllers')).toEqual([]);

    // Polls of a living controller are the clock: ten intervals outlast the longest backoff, which is eight.
    requests = 0;
    await wisp.ok('consume -m left far:two.db');
    const polls = new Set();
    await eventually(async () => {
      polls.add((await wisp.client.call('listRemoteControllers', {})).items[0].lastPoll);
      expect(polls.size).toBeGreaterThan(10);
    });
    expect(requests).toBe(0);
  } finally {
    listener.close().closeAllConnections();
  }
});

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { closeServer, listenOnLoopback } from '../../infra/local/http.ts';
import { WispClient } from '../../shared/contract/api/client.ts';
import { Charms } from '../support/charms.ts';
import { eventually, startController, unitsOf } from '../support/cli.ts';
import { freePorts } from '../support/ports.ts';

it('takes its agents to a new port without cutting a hook short, and frees the port when killed', async () => {
  const wisp = await startController();
  const charms = new Charms();
  onTestFinished(async () => {
    await wisp.stop();
    charms.dispose();
  });
  const charm = charms.write('app', { hooks: { install: 'await_flag moved', start: 'status-set active' } });
  await wisp.ok('add-model web');
  await wisp.ok(['deploy', charm]);
  await eventually(() => expect(charms.trace('app/0')).toBe('install'));

  await wisp.ok('stop-controller test');
  const [port] = await freePorts(1);
  await wisp.ok(`start-controller test --port ${port}`);
  const [{ apiUrl, token }] = await wisp.records();
  expect(apiUrl).toBe(`http://127.0.0.1:${port}`);
  wisp.client = new WispClient({ url: apiUrl, token });
  charms.raise('moved');
  expect(Object.keys(unitsOf(await wisp.untilActive('web')))).toEqual(['app/0']);
  expect(charms.trace('app/0').match(/install/g)).toHaveLength(1);

  await wisp.ok('kill-controller test --no-prompt');
  await wisp.ok(`bootstrap local next --port ${port} --config isolation=none`);
  expect((await wisp.records())[0]).toMatchObject({ name: 'next', apiUrl });
});

it('is followed by running clients, which send nothing to the program that takes its old port', async () => {
  const wisp = await startController();
  onTestFinished(() => wisp.stop());
  await wisp.ok('add-model web');
  const watching = wisp.start('status --watch 200ms');
  const waiting = wisp.start('wait-for machine 0');
  const dashboard = wisp.start('dashboard --no-browser');
  await Promise.all([watching.untilOutput('is empty'), dashboard.untilOutput(/#code=\S+\n/)]);
  const link = new URL(dashboard.output.match(/http:\S+/)[0]);
  const askPage = async (path, bearer, method = 'GET') =>
    (await fetch(new URL(path, link), { method, headers: { authorization: `Bearer ${bearer}` } })).json();
  const { key } = await askPage('/session', link.hash.slice('#code='.length), 'POST');
  const settingsPath = join(wisp.home, 'client.json');
  const oldSettings = readFileSync(settingsPath);

  await wisp.ok('stop-controller test');
  const received = [];
  const other = await listenOnLoopback(Number(new URL(wisp.url).port));
  onTestFinished(() => closeServer(other));
  other.on('request', ({ url }) => received.push(url));
  expect((await askPage('/api/listModels', key)).error.message).toContain('it is stopped');
  const [port] = await freePorts(1);
  await wisp.ok(`start-controller test --port ${port}`);

  expect((await askPage('/api/listModels', key)).items).toMatchObject([{ name: 'web' }]);
  await wisp.ok('add-machine');
  await watching.untilOutput(/^0 +started/m);
  expect((await waiting.result).code).toBe(0);

  // As while start-controller is at work, or after it was cut short.
  const newSettings = readFileSync(settingsPath);
  await watching.interrupt();
  writeFileSync(settingsPath, oldSettings);
  expect((await askPage('/api/listModels', key)).error.message).toContain(`to port ${port}`);
  expect((await wisp.run('models')).stderr).toContain(`it has moved from ${wisp.url} to port ${port}`);
  writeFileSync(settingsPath, newSettings);
  expect(received).toEqual([]);
});

it("is found by a consumer that takes its new address from the client's record", async () => {
  const wisp = await startController({ config: { 'offer-poll-interval': '1s' } });
  const charms = new Charms();
  onTestFinished(async () => {
    await wisp.stop();
    charms.dispose();
  });
  await wisp.client.call('addModel', { name: 'web' });
  await wisp.ok('bootstrap local far --no-switch --config isolation=none');
  await wisp.ok('add-model data -c far');
  await wisp.ok(`deploy ${charms.write('store', { metadata: { provides: { db: 'kv' } } })} -n 0 -m far:data`);
  await wisp.ok('offer data.store:db -c far');
  await wisp.ok('consume far:data.store -m test:web');
  const saasFails = (status) =>
    status['application-endpoints'].store['application-status'].current === 'error';

  await wisp.ok('stop-controller far');
  const [port] = await freePorts(1);
  await wisp.ok(`start-controller far --port ${port}`);
  await wisp.untilStatus('web', saasFails);
  await wisp.ok('update-remote-controller far far -c test');
  await wisp.untilStatus('web', (status) => !saasFails(status));
  expect(await wisp.json('remote-controllers -c test')).toEqual([
    {
      name: 'far',
      uuid: (await wisp.records())[1].uuid,
      url: `http://127.0.0.1:${port}`,
      consumers: [expect.objectContaining({ model: 'web', saas: 'store' })],
      'last-poll': expect.any(String),
      'next-poll': expect.any(String),
    },
  ]);
});

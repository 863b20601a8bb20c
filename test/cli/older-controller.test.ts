// This CLI, with a controller that still runs Wisp 0.1.0.

import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { hostPid } from '../../infra/local/control.ts';
import { WISP_VERSION } from '../../shared/contract/version.ts';
import { startController } from '../support/cli.ts';
import { runWisp } from '../support/in-process-cli.ts';

let wisp;

/** Until its process is replaced, the controller gives 0.1.0 as its version, and no health or status of a model. */
beforeAll(async () => {
  wisp = await startController({ name: 'old' });
  await wisp.client.call('addModel', { name: 'shop' });
  const firstProcess = await hostPid(wisp.dataDirectory);
  const send = fetch;
  vi.stubEnv('WISP_HOME', wisp.home);
  vi.stubGlobal('fetch', async (url, request) => {
    const response = await send(url, request);
    if ((await hostPid(wisp.dataDirectory)) !== firstProcess) return response;
    const reply = await response.json();
    if (reply.version) reply.version = '0.1.0';
    delete reply.status?.health;
    for (const item of reply.items ?? []) delete item.status;
    return Response.json(reply, { status: response.status });
  });
});
afterAll(() => {
  vi.unstubAllGlobals();
  vi.unstubAllEnvs();
  return wisp.stop();
});

test.each([
  ['status -m shop', 'read status', 'status.health'],
  ['models', 'list models', 'items.0.status'],
])('"%s" says that it cannot read the answer, and how to upgrade', async (command, action, field) => {
  const { error } = await runWisp(command.split(' '));
  expect(error.split('\n')).toEqual([
    `ERROR cannot ${action}: the controller at ${wisp.url} reported success, but Wisp ${WISP_VERSION} cannot read its answer ("${field}" is missing or not valid)`,
    'If it runs an older release, run "wisp upgrade-controller old". If it runs a newer one, upgrade this client.',
  ]);
});

test('upgrade-controller works, and so then does status', async () => {
  expect(await runWisp(['upgrade-controller', 'old'])).toMatchObject({
    error: undefined,
    stdout: `Controller "old" runs Wisp ${WISP_VERSION}.\n`,
  });
  const { stdout } = await runWisp(['status', '-m', 'shop', '--format', 'json']);
  expect(JSON.parse(stdout).health.current).toBe('empty');
});

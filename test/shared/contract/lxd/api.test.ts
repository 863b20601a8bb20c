// What newer releases of LXD, Incus and proxies answer. Debian's LXD, in test/real, cannot be made to.

import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { Lxd, path } from '../../../../shared/contract/lxd/api.ts';
import { makeScratch } from '../../../support/cli.ts';

const operation = (status_code, err = '') => ({
  id: 'op',
  class: 'task',
  description: 'Creating volume',
  status_code,
  err,
  resources: null,
});
const started = { type: 'async', metadata: operation(103) };
const sync = (metadata) => ({ type: 'sync', metadata });
const error = (error_code, error) => ({ type: 'error', error_code, error });

/** Gives the replies in order, each with HTTP 200, as a wait does whatever its outcome. */
async function lxdThatAnswers(...replies) {
  const directory = await makeScratch();
  const requests = [];
  const server = createServer(({ method, url }, response) => {
    requests.push(`${method} ${url}`);
    response.end(JSON.stringify(replies.shift()));
  });
  const socket = join(directory, 'socket');
  await once(server.listen(socket), 'listening');
  onTestFinished(() => rm(directory, { recursive: true }).finally(() => server.close()));
  return { lxd: new Lxd({ socket }, 'team'), requests };
}

test('waits for a write that has become an operation, through a wait that times out as an error', async () => {
  const timedOut = error(500, 'context deadline exceeded');
  const { lxd, requests } = await lxdThatAnswers(
    started,
    timedOut,
    sync(operation(103)),
    sync(operation(200)),
  );
  await lxd.write('DELETE', path`/profiles/${'a/b?'}`);
  expect(requests).toEqual([
    'DELETE /1.0/profiles/a%2Fb%3F?project=team',
    'GET /1.0/operations/op/wait?timeout=5&project=team',
    'GET /1.0/operations/op?project=team',
    'GET /1.0/operations/op/wait?timeout=5&project=team',
  ]);
});

test.each([
  [
    'fails in the wait',
    [started, error(500, 'no space'), sync(operation(400, 'no space'))],
    'LxdRefusal',
    'no space',
  ],
  ['is cancelled', [started, sync(operation(401))], 'LxdRefusal', 'cancelled'],
  [
    'is forgotten',
    [started, error(404, 'not found'), error(404, 'not found')],
    'Unfinished',
    'forgotten creating volume',
  ],
  [
    'another has made first',
    [started, sync(operation(400, 'Instance "web" already exists'))],
    'Clash',
    'exists',
  ],
  ['has a stale ETag', [error(412, "ETag doesn't match")], 'Clash', 'ETag'],
])('does not take for done a write that %s', async (_, replies, name, message) => {
  const { lxd } = await lxdThatAnswers(...replies);
  await expect(lxd.write('PUT', '/x', {})).rejects.toMatchObject({
    name,
    message: expect.stringContaining(message),
  });
});

test('takes something for absent only when LXD itself says so', async () => {
  const { lxd } = await lxdThatAnswers(
    error(404, 'not found'),
    { message: 'Not Found' },
    error(403, 'not authorized'),
  );
  expect(await lxd.find('/x', z.unknown())).toBeUndefined();
  await expect(lxd.find('/x', z.unknown())).rejects.toThrow('not as LXD does');
  await expect(lxd.list('/x', z.unknown())).rejects.toThrow('refuses this client (not authorized)');
});

test("finds an instance's operations as each release names it", async () => {
  const running = [
    { ...operation(103), id: '5.0', resources: { instances: ['/1.0/instances/web'] } },
    { ...operation(103), id: '6.7', resources: { instance: ['/1.0/instances/web?project=team'] } },
    { ...operation(103), id: '6.9', metadata: { entity_url: '/1.0/instances/web?project=team' } },
    { ...operation(103), id: 'other', metadata: { entity_url: '/1.0/profiles/web' } },
  ];
  const { lxd } = await lxdThatAnswers(sync({ running }));
  expect((await lxd.operationsOn('web')).map(({ id }) => id)).toEqual(['5.0', '6.7', '6.9']);
});

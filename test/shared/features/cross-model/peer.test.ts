// What may be listening at a remote controller's address. Every server here is the test's own, on loopback.

import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { afterAll, describe, expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../../../shared/contract/text/duration.ts';
import { newNonce, remotePeer } from '../../../../shared/features/cross-model/peer.ts';
import { nextRecord } from '../../../../shared/features/cross-model/poll.ts';
import { signStatement } from '../../../../shared/features/cross-model/proof.ts';
import { Problem } from '../../../../shared/records/entities/remote-problem.ts';

const servers = [];
afterAll(() => {
  for (const server of servers) server.close().closeAllConnections();
});

async function listen(server, scheme = 'http') {
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `${scheme}://127.0.0.1:${server.address().port}`;
}

const uuid = randomUUID();
function sign({ key = 'the key', as = uuid, apiUrl, nonce, results = [] }) {
  const item = {
    pk: 'controller',
    sk: 'identity',
    format: 1,
    version: 'v',
    json: JSON.stringify({ uuid: as }),
  };
  const context = {
    store: { get: async () => [item] },
    now: Date.now,
    newId: randomUUID,
    afterCommit: async () => {},
  };
  return signStatement({ ...context, apiUrl, controllerKey: async () => key }, nonce, results);
}
const { publicKey } = await sign({ nonce: '' });

const check = (url) =>
  remotePeer({ uuid, url, publicKey }).check({ nonce: newNonce(), time: 0, checks: [], intervalMs: 0 });

async function signing(changes) {
  const url = await listen(
    createServer(async (request, response) => {
      const { nonce } = await json(request);
      response.end(JSON.stringify(await sign({ apiUrl: url, nonce, ...changes })));
    }),
  );
  return url;
}

describe.concurrent('a poll', () => {
  test('accepts the controller that was pinned', async () => {
    expect(await check(await signing({}))).toEqual([]);
  });

  test.each([
    ['another controller', { as: randomUUID(), key: 'other' }, 'its UUID is'],
    ['one that echoes the UUID', { key: 'other' }, 'cannot prove it'],
    ['a replayed answer', { nonce: newNonce() }, 'cannot prove it'],
    ['a relay to the real one', { apiUrl: 'http://127.0.0.1:1' }, 'whose address is'],
  ])('finds out %s', async (_, changes, cause) => {
    await expect(check(await signing(changes))).rejects.toMatchObject({
      reason: 'different-controller',
      message: expect.stringContaining(cause),
    });
  });

  test.each([
    ['timed-out', () => {}],
    ['timed-out', (_, response) => response.write('{')],
    ['bad-reply', (_, response) => response.end('<html>')],
    ['bad-reply', (_, response) => response.end(`{"statement":"${'x'.repeat(5_000_000)}"}`)],
    ['bad-reply', (_, response) => response.end('{"statement":"[]","signature":"","publicKey":""}')],
    ['unreachable', (request) => request.socket.destroy()],
  ])('says %s of a server that misbehaves (%#)', async (reason, behave) => {
    await expect(check(await listen(createServer(behave)))).rejects.toMatchObject({ reason });
  });

  test('follows no redirect', async () => {
    let followed = 0;
    const location = await listen(createServer((_, response) => response.end(String(++followed))));
    const url = await listen(createServer((_, response) => response.writeHead(307, { location }).end()));
    await expect(check(url)).rejects.toMatchObject({
      reason: 'bad-reply',
      message: expect.stringContaining('307'),
    });
    expect(followed).toBe(0);
  });

  test('refuses a certificate that nobody vouches for', async () => {
    const words = 'req -x509 -newkey ed25519 -nodes -keyout - -subj /CN=127.0.0.1'.split(' ');
    const pem = execFileSync('openssl', words, { stdio: 'pipe' });
    const url = await listen(createTlsServer({ key: pem, cert: pem }), 'https');
    await expect(check(url)).rejects.toMatchObject({ reason: 'bad-certificate' });
  });
});

describe('the pace', () => {
  function delays(outcomes) {
    let now = 100 * MINUTE;
    let record;
    return outcomes.map((outcome) => {
      record = nextRecord(record, { scheduled: true, ...outcome }, now, MINUTE);
      const delay = record.nextPollAt - now;
      now += delay;
      return `${Math.round(delay / SECOND)}${record.timed ? '' : ' by schedule'}`;
    });
  }

  test('is seconds after news, and returns to the schedule', () => {
    expect(delays([{ news: true }, ...Array(12).fill({})]).join(' ')).toBe('1 1 1 2 2 3 5 8 11 17 26 38 58');
    expect(delays([{}])).toEqual(['60 by schedule']);
  });

  test('backs off in an outage', () => {
    const failed = Array(5).fill({ problem: new Problem('unreachable', ''), failed: true });
    expect(delays([...failed, {}]).map(Number.parseFloat)).toEqual([60, 120, 240, 300, 300, 60]);
  });
});

import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocketServer } from 'ws';
import { Poller } from '../../agent/poller.ts';
import { MINUTE } from '../../shared/contract/text/duration.ts';

test('heartbeats put off the polls of a listening agent up to their limit, and a wake-up brings one at once', async () => {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(server, 'listening');
  const identity = { controllerUuid: 'c', modelUuid: 'm', machine: '0' };
  const reply = {
    ...identity,
    state: 'active',
    units: [],
    tasks: [],
    socketUrl: '/wake',
    pollInMs: 6 * MINUTE,
    pollWithinMs: 12 * MINUTE,
  };
  const polls = vi.fn(async () => ({ ...reply }));
  const poller = new Poller({ url: `http://127.0.0.1:${server.address().port}`, once: polls }, identity);
  const heartbeat = () => poller.withHeartbeat(async (sent) => sent);
  expect(await heartbeat()).toBeUndefined();
  const running = poller.run(() => {});
  onTestFinished(async () => {
    vi.useRealTimers();
    reply.state = 'removed';
    poller.pollNow();
    await running;
    for (const socket of server.clients) socket.terminate();
    server.close();
  });
  await poller.polled.until(() => polls.mock.lastCall[1].listening);
  polls.mockClear();
  for (const socket of server.clients) socket.send('poll');
  await poller.polled.until(() => polls.mock.calls.length === 1);

  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  poller.pollNow();
  await vi.advanceTimersByTimeAsync(0);
  const pollsIn = async (minutes) => {
    polls.mockClear();
    await vi.advanceTimersByTimeAsync(minutes * MINUTE);
    return polls.mock.calls.length;
  };
  expect([await pollsIn(5), await heartbeat(), await pollsIn(5), await heartbeat()]).toEqual([
    0,
    true,
    0,
    true,
  ]);
  expect([await pollsIn(2), await pollsIn(5), await pollsIn(1)]).toEqual([1, 0, 1]);
});

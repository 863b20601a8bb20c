import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { withDeadline } from '../../../shared/contract/timing.ts';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

test('a deadline passes even when garbage is collected before it', async () => {
  const signal = withDeadline(new AbortController().signal, 300);
  await new Promise(setImmediate);
  collectGarbage();
  await expect.poll(() => signal.reason?.name).toBe('TimeoutError');
});

test('a deadline beyond any timer leaves only the signal', async () => {
  const stop = new AbortController();
  const [endless, distant, soon] = [Infinity, 2 ** 31, 5].map((waitMs) => withDeadline(stop.signal, waitMs));
  await expect.poll(() => soon.aborted).toBe(true);
  expect([endless.aborted, distant.aborted]).toEqual([false, false]);
  stop.abort();
  expect([endless.aborted, distant.aborted]).toEqual([true, true]);
});

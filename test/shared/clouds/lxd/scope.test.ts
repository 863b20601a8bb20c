import { expect, test } from 'vitest';
import { converge } from '../../../../shared/clouds/lxd/scope.ts';
import { Clash, Unfinished } from '../../../../shared/contract/lxd/api.ts';

test.each([
  ['an operation that goes on is no fault', new Unfinished('creating'), { name: 'Unfinished' }],
  [
    'a clash that lasts is a fault',
    new Clash('the name is taken'),
    { name: 'Error', message: 'the name is taken' },
  ],
])('once time is up, %s', async (_, error, outcome) => {
  let steps = 0;
  const lxd = { isOutOfTime: false };
  const converging = converge(lxd, async () => {
    lxd.isOutOfTime = ++steps === 2;
    throw error;
  });
  await expect(converging).rejects.toMatchObject(outcome);
  expect(steps).toBe(2);
});

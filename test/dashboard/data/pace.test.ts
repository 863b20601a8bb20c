import { expect, test } from 'vitest';
import { fingerprint, pauseForModel } from '../../../dashboard/data/pace.ts';

test('what has only grown older does not quicken the polling, and a large model slows it', () => {
  const blocker = (age, second) => ({ message: `running for ${age}`, at: `2026-01-01T00:00:${second}.000Z` });
  expect(fingerprint(blocker('59s', 10))).toBe(fingerprint(blocker('1m2s', 13)));
  expect(fingerprint({ units: 2 })).not.toBe(fingerprint({ units: 3 }));
  expect(pauseForModel(1000)).toBe(15_000);
});

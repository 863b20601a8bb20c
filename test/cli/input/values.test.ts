import fc from 'fast-check';
import { expect, it } from 'vitest';
import { UsageError } from '../../../cli/errors.ts';
import { namePattern, storageRequest, wholeNumber } from '../../../cli/input/values.ts';
import { forAll, readsOrRefuses } from '../../support/properties.ts';

it.each([
  ['data', { name: 'data' }],
  ['data=2', { name: 'data', count: 2 }],
  ['data=rootfs,3,1.5GiB', { name: 'data', pool: 'rootfs', count: 3, sizeMib: 1536 }],
  ['pgdata=ebs,100G', { name: 'pgdata', pool: 'ebs', sizeMib: 102_400 }],
  ['osd-devices=10G, 2, gp3', { name: 'osd-devices', pool: 'gp3', count: 2, sizeMib: 10_240 }],
  ['data=1.1G', { name: 'data', sizeMib: 1127 }],
  ['data=1073740750258176M', { name: 'data', sizeMib: 999_999 * 1024 ** 3 }],
  ['data=100M', { name: 'data', sizeMib: 100 }],
])('reads the storage directive %s', (text, request) => {
  expect(storageRequest(text)).toEqual(request);
});

it.each(['data=', 'data=ebs,loop', 'data=1X', 'data=1,2', 'data=1G,2G', 'data=0G'])(
  'refuses the directive %s',
  (text) => {
    expect(() => storageRequest(text)).toThrow('is not expected in the storage directive');
  },
);

it('any text is refused, or is a whole number in its range', () => {
  readsOrRefuses(wholeNumber('-n', 1, 500), UsageError, ['1', '500'], (number, text) => {
    expect(BigInt(number)).toBe(BigInt(text));
    expect(number >= 1 && number <= 500).toBe(true);
  });
});

it('any text is refused, or is a storage directive that survives the way that export-bundle writes it', () => {
  const examples = ['data', 'data=2', 'data=rootfs,3,1.1GiB', 'logs=100M', 'data=999999P'];
  readsOrRefuses(storageRequest, UsageError, examples, ({ name, count = 1, sizeMib = 1 }) => {
    expect(storageRequest(`${name}=${count},${sizeMib}M`)).toEqual({ name, count, sizeMib });
  });
});

it('any text is refused, or is a pattern that answers for the longest name', () => {
  readsOrRefuses(namePattern, UsageError, ['my*', 'db/0', `${'*a'.repeat(20)}b`], (pattern) => {
    expect(pattern.test('a'.repeat(60))).toBeTypeOf('boolean');
  });
});

it('matches any pattern as trying every length for each star does', () => {
  const fits = ([first, ...rest], name) =>
    first === '*'
      ? fits(rest, name) || (name !== '' && fits([first, ...rest], name.slice(1)))
      : first === name[0] && (first === undefined || fits(rest, name.slice(1)));
  forAll(
    fc.tuple(fc.stringMatching(/^[ab*]{1,6}$/), fc.stringMatching(/^[ab]{0,6}$/)),
    ([text, name]) => {
      expect(namePattern(text).test(name)).toBe(fits(text, name));
    },
    500,
  );
});

it('answers for a pattern with many stars', () => {
  const pattern = namePattern(`${'*a'.repeat(20)}b`);
  expect(['a'.repeat(60), `${'a'.repeat(60)}b`].map((name) => pattern.test(name))).toEqual([false, true]);
});

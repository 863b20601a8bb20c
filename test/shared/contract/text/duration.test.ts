import fc from 'fast-check';
import { expect, test } from 'vitest';
import { WispError } from '../../../../shared/contract/errors.ts';
import {
  formatDuration,
  LONGEST_DURATION,
  parseDuration,
} from '../../../../shared/contract/text/duration.ts';
import { forAll, readsOrRefuses } from '../../../support/properties.ts';

test.each([
  ['0', 0, '0s'],
  ['250ms', 250, '250ms'],
  ['90s', 90_000, '1m30s'],
  ['1.5m', 90_000, '1m30s'],
  ['1h30m', 5_400_000, '1h30m'],
])('reads %s', (text, milliseconds, written) => {
  expect(parseDuration(text)).toBe(milliseconds);
  expect(formatDuration(milliseconds)).toBe(written);
});

test.each(['', '5', '-1s', '1d', '1 m', 's', '1m30', '1e3s'])('refuses %j', (text) => {
  expect(() => parseDuration(text)).toThrow('is not a duration');
});

test('refuses more than 30 days', () => {
  expect(() => parseDuration('721h')).toThrow('at most 720h');
});

test('any duration that is written is read back, to the second', () => {
  forAll(fc.oneof(fc.nat(2000), fc.nat(LONGEST_DURATION)), (milliseconds) => {
    const rounded = milliseconds < 1000 ? milliseconds : Math.round(milliseconds / 1000) * 1000;
    expect(parseDuration(formatDuration(milliseconds))).toBe(rounded);
  });
});

test('any parts add up as those of a date do', () => {
  forAll(fc.tuple(fc.nat(500), fc.nat(999), fc.nat(999), fc.nat(9999)), ([h, m, s, ms]) => {
    expect(parseDuration(`${h}h${m}m${s}s${ms}ms`)).toBe(Date.UTC(1970, 0, 1, h, m, s, ms));
  });
});

test('any text is whole milliseconds within the limit, or is refused', () => {
  readsOrRefuses(parseDuration, WispError, ['0', '1h30m', '1.5s', '250ms'], (milliseconds) => {
    expect(milliseconds).toSatisfy((n) => Number.isInteger(n) && n >= 0 && n <= LONGEST_DURATION);
  });
});

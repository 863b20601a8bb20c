import fc from 'fast-check';
import { expect, test } from 'vitest';
import { WispError } from '../../../../shared/contract/errors.ts';
import { parseSize } from '../../../../shared/contract/text/size.ts';
import { forAll, readsOrRefuses } from '../../../support/properties.ts';

test('any size is what whole numbers make of it, rounded up', () => {
  const units = { '': 0n, M: 0n, mb: 0n, G: 10n, GiB: 10n, t: 20n };
  forAll(fc.tuple(fc.nat(999_999), fc.constantFrom(...Object.keys(units))), ([hundredths, unit]) => {
    const expected = ((BigInt(hundredths) << units[unit]) + 99n) / 100n;
    expect(parseSize(`${(hundredths / 100).toFixed(2)}${unit}`)).toBe(Number(expected));
  });
});

test('any text is no size, or one that is read back in MiB', () => {
  readsOrRefuses(parseSize, WispError, ['512', '1.5GiB', '999999P'], (size) => {
    expect(parseSize(`${size}M`)).toBe(size);
  });
});

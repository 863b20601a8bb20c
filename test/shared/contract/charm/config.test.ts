import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { coerceOption } from '../../../../shared/contract/charm/config.ts';
import { WispError } from '../../../../shared/contract/errors.ts';
import { forAll, readsOrRefuses } from '../../../support/properties.ts';

describe('a config value', () => {
  test('is read back from the way that any number or boolean is printed', () => {
    const finite = fc.double({ noNaN: true, noDefaultInfinity: true }).filter((number) => number !== 0);
    const typed = fc.record({ int: fc.maxSafeInteger(), float: finite, boolean: fc.boolean() });
    forAll(typed, (values) => {
      for (const [type, value] of Object.entries(values))
        expect(coerceOption('a', type, String(value))).toBe(value);
    });
  });

  test.each([
    ['int', Number.isSafeInteger],
    ['float', Number.isFinite],
  ])('of type %s is refused, or is the number that the whole text spells', (type, isOfType) => {
    readsOrRefuses(
      (text) => coerceOption('a', type, text),
      WispError,
      ['-12', '+7', '1.5e3', '.5'],
      (value, text) => {
        expect([value, isOfType(value)]).toEqual([Number.parseFloat(text), true]);
      },
    );
  });
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bearerOf } from '../../../../shared/contract/api/token.ts';
import { WispError } from '../../../../shared/contract/errors.ts';
import { forAll, readsOrRefuses } from '../../../support/properties.ts';

test('any bearer token is read back, in any case of its scheme', () => {
  const token = fc.stringMatching(/^[\w.~+/-]{1,60}={0,2}$/);
  forAll(fc.tuple(fc.mixedCase(fc.constant('bearer')), fc.constantFrom(' ', '  '), token), (parts) => {
    expect(bearerOf(parts.join(''))).toBe(parts[2]);
  });
});

test('any other header gives no token', () => {
  readsOrRefuses(
    bearerOf,
    WispError,
    ['Bearer wisp_a-b', 'Basic YTpi', 'Bearer a, Bearer b'],
    (token, text) => {
      const [scheme, ...rest] = text.split(/ +/);
      expect([scheme.toLowerCase(), ...rest]).toEqual(['bearer', token]);
    },
  );
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readJson, writeJson } from '../../../../shared/contract/text/exact-json.ts';
import { forAll } from '../../../support/properties.ts';

test.each([
  ['[9007199254740991,9007199254740992,-9223372036854775808]', [2 ** 53 - 1, 2n ** 53n, -(2n ** 63n)]],
  ['{"1767068416123456789":"\\":1767068416123456789"}', { '1767068416123456789': '":1767068416123456789' }],
  ['[0.30000000000000004,1e+20,"\\\\",1767068416123456789]', [0.1 + 0.2, 1e20, '\\', 1767068416123456789n]],
])('%s is read and written whole', (text, value) => {
  expect(readJson(text)).toEqual(value);
  expect(writeJson(value)).toBe(text);
});

test('beside a long integer, any value is written and read as JSON has it', () => {
  forAll(fc.tuple(fc.jsonValue(), fc.bigInt(2n ** 53n, 2n ** 64n)), ([json, long]) => {
    const text = writeJson({ json, long, absent: undefined });
    expect(readJson(text)).toEqual({ json: JSON.parse(JSON.stringify(json)), long });
  });
});

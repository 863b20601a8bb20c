import { expect, test } from 'vitest';
import { cut, cutToLast } from '../../../../shared/contract/text/cut.ts';

test.each([
  ['an emoji', '😀'],
  ['a flag', '🇳🇿'],
  ['a joined emoji', '👩‍👩‍👧'],
  ['a letter with its accent', 'e\u0301'],
])('no cut splits %s', (_, character) => {
  const text = character.repeat(3);
  for (let length = 0; length <= text.length; length++) {
    const whole = character.repeat(Math.floor(length / character.length));
    expect([cut(text, length), cutToLast(text, length)]).toEqual([whole, whole]);
  }
});

test('the ending counts, and marks only text that was cut', () => {
  expect(['abcd', 'abcde', 'ab😀e'].map((text) => cut(text, 4, '…'))).toEqual(['abcd', 'abc…', 'ab…']);
});

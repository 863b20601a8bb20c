import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readGoPattern } from '../../../../shared/features/tasks/go-pattern.ts';
import { forAll } from '../../../support/properties.ts';

const ALPHABET = 'aAzp7_-<(?P\\. \néλ';

/** Each takes one character, and is given with those of the alphabet that it takes in Go. */
const ATOMS = {
  a: 'a',
  z: 'z',
  '\\\\': '\\',
  '\\.': '.',
  '\\-': '-',
  '\\_': '_',
  '\\n': '\n',
  '\\d': '7',
  '\\w': 'aAzp7_P',
  '.': ALPHABET.replace('\n', ''),
  '[a-z]': 'azp',
  '[(?P<]': '(?P<',
  '[\\]\\\\p{]': '\\p',
  '[a\\-z]': 'a-z',
  '[[:alpha:]]': 'aAzpP',
  '[[:digit:][:space:]_]': '7 \n_',
  '[[:punct:]]': '_-<(?\\.',
  '\\p{L}': 'aAzpPéλ',
  '\\pN': '7',
  '\\P{L}': '7_-<(?\\. \n',
  '[\\p{Greek}\\d]': 'λ7',
};

const parts = fc.record({
  flags: fc.shuffledSubarray([...'ims']),
  start: fc.constantFrom('', '^', '\\A'),
  atoms: fc.array(fc.constantFrom(...Object.keys(ATOMS)), { minLength: 1, maxLength: 3 }),
  group: fc.constantFrom('(', '(?:', '(?P<name>', '(?<name>'),
  end: fc.constantFrom('', '$', '\\z'),
});

function matches({ flags, start, atoms, end }, text) {
  const fold = (some) => (flags.includes('i') ? some.toLowerCase() : some);
  const takes = (atom, character) =>
    character !== undefined &&
    ((atom === '.' && flags.includes('s')) || fold(ATOMS[atom]).includes(fold(character)));
  const isEdge = (anchor, beyond) =>
    anchor === '' ||
    beyond === undefined ||
    (beyond === '\n' && flags.includes('m') && '^$'.includes(anchor));
  return [...text].some(
    (_, at) =>
      isEdge(start, text[at - 1]) &&
      atoms.every((atom, index) => takes(atom, text[at + index])) &&
      isEdge(end, text[at + atoms.length]),
  );
}

test('any pattern takes the texts that its parts take in Go', () => {
  const margin = fc.constantFrom('', '', '\n', 'a', 'a\na');
  const picks = fc.array(fc.noBias(fc.nat(99)), { minLength: 3, maxLength: 3 });
  forAll(
    fc.tuple(parts, picks, margin, margin),
    ([pattern, chosen, left, right]) => {
      const { flags, start, atoms, group, end } = pattern;
      const prefix = flags.length > 0 ? `(?${flags.join('')})` : '';
      const read = readGoPattern(`${prefix}${start}${group}${atoms.join('')})${end}`);
      // A random text would seldom match, so each differs from one that does in one place.
      const fitting = atoms.map((atom, index) => ATOMS[atom][chosen[index] % ATOMS[atom].length]);
      const texts = [...ALPHABET].map(
        (other) => left + fitting.with(chosen[0] % atoms.length, other).join('') + right,
      );
      expect(texts.filter((text) => read.test(text))).toEqual(texts.filter((text) => matches(pattern, text)));
    },
    500,
  );
});

test('any text, once quoted as Go quotes it, matches itself', () => {
  const text = fc.string({
    unit: fc.constantFrom(...ALPHABET, '\\A', '\\z', '(?P<', '\\p{L}', '[[:word:]]', '(?i)'),
  });
  forAll(text, (literal) => {
    const read = readGoPattern(`\\A${literal.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&')}\\z`);
    expect([read.test(literal), read.test(`${literal}a`)]).toEqual([true, false]);
  });
});

test("a pattern that Go refuses is JavaScript's, and one that both refuse is a syntax error", () => {
  for (const pattern of ['^(?=.*\\d)[\\w-.]{2,}$', '(a|b)\\1', '\\u00e9'])
    expect(readGoPattern(pattern)).toEqual(new RegExp(pattern));
  expect(() => readGoPattern('(a')).toThrow(SyntaxError);
});

import { resolve } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { copyPath } from '../../../cli/ssh/paths.ts';
import { before, optional } from '../../support/optional-parts.ts';
import { anyText, forAll, textLike } from '../../support/properties.ts';

const application = fc.stringMatching(/^[a-z][a-z0-9]{0,5}(-[0-9]?[a-z][a-z0-9]{0,3}){0,2}$/);

describe('a path of scp', () => {
  const words = fc.oneof(
    anyText,
    textLike('notes.txt', '/a:b', 'box:file', 'me@db/0:/x', '0:', '-oA=b', 'a/0'),
  );

  test('on any unit or machine is read back, whatever it holds', () => {
    const unit = fc
      .tuple(application, fc.oneof(fc.nat(), fc.constant('leader')))
      .map((parts) => parts.join('/'));
    const user = optional(fc.stringMatching(/^\w[\w.@-]{0,8}$/));
    const path = fc.oneof(words, fc.constantFrom('me@1:x', 'web/1:x'));
    forAll(fc.tuple(user, fc.oneof(unit, fc.nat()), path), ([user, place, path]) => {
      const target = `${before(user, '@')}${place}`;
      expect(copyPath(`${target}:${path}`)).toEqual({ target, path });
    });
  });

  test('that starts with a directory is on this host', () => {
    forAll(fc.tuple(fc.constantFrom('/', './', '../'), words), ([start, word]) => {
      expect(copyPath(start + word).target).toBeUndefined();
    });
  });

  test('on this host names the same file, and scp cannot take it for an option or a host', () => {
    forAll(
      words,
      (word) => {
        const { target, path } = copyPath(word);
        if (target !== undefined) return expect(`${target}:${path}`).toBe(word);
        expect(path).not.toMatch(/^-|^[^/]*:/);
        // An unset shell variable must not come to mean the working directory.
        expect(path && resolve(path)).toBe(word && resolve(word));
      },
      300,
    );
  });
});

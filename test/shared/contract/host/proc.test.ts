import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { deletedTag, parseStat, variableIn } from '../../../../shared/contract/host/proc.ts';
import { anyText, forAll, textLike } from '../../../support/properties.ts';

const noNul = (text) => text.replaceAll('\0', '');

describe('stat', () => {
  const name = fc
    .oneof(anyText, textLike('(sd-pam)', 'a) Z 1 1 1 (', 'tmux: server'))
    .map((text) => text.slice(0, 64));
  const id = fc.nat(2 ** 22);
  const fields = fc.record({ pid: id, name, parent: id, group: id, session: id, threads: fc.nat(3) });
  /** Numbered as in proc(5), where the count of threads is field 20 of 52. */
  const statOf = ({ pid, name, parent, group, session, threads }, state) => {
    const known = { 1: pid, 2: `(${name})`, 3: state, 4: parent, 5: group, 6: session, 20: threads };
    return `${Array.from({ length: 52 }, (_, index) => known[index + 1] ?? -1).join(' ')}\n`;
  };

  test('gives the parent and session of a live process, whatever it calls itself', () => {
    forAll(fc.tuple(fields, fc.constantFrom(...'RSDTtI')), ([given, state]) => {
      expect(parseStat(statOf(given, state))).toEqual({ parent: given.parent, session: given.session });
    });
  });

  test('shows a zombie only while it has other threads', () => {
    forAll(fc.tuple(fields, fc.constantFrom(...'ZX')), ([given, state]) => {
      expect(parseStat(statOf(given, state))?.parent).toBe(given.threads > 1 ? given.parent : undefined);
    });
  });

  test("is read as this host's kernel writes it, and is empty for a process that is out of sight", () => {
    expect(parseStat(readFileSync('/proc/self/stat', 'utf8')).parent).toBe(process.ppid);
    expect(parseStat('')).toBeUndefined();
  });
});

test('environ gives the first value of just that name, among any others', () => {
  const name = fc.constantFrom('MARK', 'MARK_', 'A_MARK', 'mark', 'A\nMARK', '');
  const value = fc.oneof(anyText, textLike('MARK=/a', '\nMARK=/b')).map(noNul);
  forAll(fc.array(fc.tuple(name, value), { maxLength: 5 }), (pairs) => {
    const environ = pairs.map((pair) => `${pair.join('=')}\0`).join('');
    expect(variableIn(environ, 'MARK')).toBe(pairs.find(([key]) => key === 'MARK')?.[1]);
  });
});

test('a descriptor is a mark only if it is open on one that was deleted, at any path', () => {
  forAll(fc.oneof(anyText, textLike('a.mark (deleted)/b')).map(noNul), (path) => {
    expect(deletedTag(`/${path}.mark (deleted)`)).toBe(`/${path}.mark`);
    for (const end of ['.mark', '.log (deleted)', '.mark (deleted)\n'])
      expect(deletedTag(`/${path}${end}`)).toBeUndefined();
  });
});

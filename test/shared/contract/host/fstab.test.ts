import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withEntry, withoutEntry } from '../../../../shared/contract/host/fstab.ts';
import { anyText, forAll } from '../../../support/properties.ts';

const LOCATION = '/srv/data';
const ENTRY = { source: 'UUID=1f', target: LOCATION, type: 'ext4', options: 'defaults' };
const LINE = `UUID=1f ${LOCATION} ext4 defaults,nofail,x-systemd.before=local-fs.target 0 2`;

const indent = fc.constantFrom('', '', ' ', '\t');
const gap = fc.constantFrom(' ', '\t', '   ', ' \t');
const mountAt = (...places) =>
  fc
    .tuple(indent, gap, fc.constantFrom('LABEL=a', '/dev/xvdf', LOCATION), fc.constantFrom(...places))
    .map(
      ([start, between, source, place]) => start + [source, place, 'auto', 'defaults', '0 0'].join(between),
    );

const rivals = mountAt(LOCATION, `${LOCATION}/`);
const theirs = fc.oneof(
  mountAt(
    '/',
    '/srv',
    `${LOCATION}2`,
    `${LOCATION}/logs`,
    `${LOCATION}\\040old`,
    `${LOCATION}\u00a0old`,
    'none',
  ),
  fc.tuple(indent, fc.oneof(rivals, fc.constant(` ${LOCATION} is big`))).map((parts) => parts.join('#')),
  anyText.map((text) => `#${text.replaceAll('\n', '')}`),
  indent,
);
const tables = fc
  .tuple(fc.array(theirs), fc.constantFrom('\n', '\r\n'))
  .map(([lines, end]) => lines.map((line) => line + end).join(''));

test('an entry is added once, and its removal leaves every other line as it was', () => {
  forAll(
    fc.tuple(tables, tables),
    ([before, after]) => {
      const added = withEntry(before, ENTRY);
      expect(added).toBe(`${before}${LINE}\n`);
      expect(withEntry(added + after, ENTRY)).toBe(added + after);
      expect(withoutEntry(added + after, ENTRY)).toBe(before + after);
    },
    300,
  );
});

test("someone else's entry for the mount point is neither replaced nor removed", () => {
  forAll(fc.tuple(tables, rivals), ([others, rival]) => {
    expect(() => withEntry(others + rival, ENTRY)).toThrow(/^\/etc\/fstab already mounts \S+ there$/);
    expect(withoutEntry(others + rival, ENTRY)).toBe(others + rival);
  });
});

test('an entry gets a line of its own after a last line that has no end', () => {
  expect(withEntry('# none', ENTRY)).toBe(`# none\n${LINE}\n`);
});

test('an entry keeps the options that an administrator gave it, and is still removed', () => {
  const edited = `UUID=1f\t${LOCATION}/\text4\tnoatime 0 0\n`;
  expect([withEntry(edited, ENTRY), withoutEntry(edited, ENTRY)]).toEqual([edited, '']);
});

test('blanks and backslashes in a path are escaped, and other characters are written as UTF-8', () => {
  const odd = { source: '/a b', target: '/srv/caf\u00e9 \\040\t#', type: 'none', options: 'bind' };
  const table = withEntry('', odd);
  expect(Buffer.from(table, 'latin1').toString()).toMatch(
    '/a\\040b /srv/caf\u00e9\\040\\134040\\011# none bind,',
  );
  expect(withoutEntry(table, odd)).toBe('');
});

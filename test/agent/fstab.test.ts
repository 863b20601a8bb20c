import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withEntry } from '../../agent/fstab.ts';
import { anyText, forAll } from '../support/properties.ts';

const LOCATION = '/srv/data';
const ENTRY = `UUID=1f ${LOCATION} ext4 defaults,nofail 0 2`;

const indent = fc.constantFrom('', '', ' ', '\t');
const gap = fc.constantFrom(' ', '\t', '   ', ' \t');
const mountAt = (...places) =>
  fc
    .tuple(indent, gap, fc.constantFrom('LABEL=a', '/dev/xvdf', LOCATION), fc.constantFrom(...places))
    .map(
      ([start, between, source, place]) => start + [source, place, 'auto', 'defaults', '0 0'].join(between),
    );

const ours = mountAt(LOCATION, `${LOCATION}/`);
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
  fc.tuple(indent, fc.oneof(ours, fc.constant(` ${LOCATION} is big`))).map((parts) => parts.join('#')),
  anyText.map((text) => `#${text.replaceAll('\n', '')}`),
  indent,
);
const lines = fc.array(
  fc.oneof(
    theirs.map((text) => ({ text, stays: true })),
    ours.map((text) => ({ text })),
  ),
);
const tableOf = (all) => all.map(({ text }) => `${text}\n`).join('');

test("setting or removing an entry replaces that mount point's lines, and keeps every other as it is", () => {
  forAll(
    lines,
    (all) => {
      const kept = tableOf(all.filter(({ stays }) => stays));
      expect(withEntry(tableOf(all), LOCATION, ENTRY)).toBe(`${kept}${ENTRY}\n`);
      expect(withEntry(tableOf(all), LOCATION, undefined)).toBe(kept);
    },
    300,
  );
});

test('an entry gets a line of its own, and only one, after any text', () => {
  forAll(anyText, (table) => {
    const once = withEntry(table, LOCATION, ENTRY);
    expect(once.split('\n').slice(-2)).toEqual([ENTRY, '']);
    expect(once.startsWith(table)).toBe(true);
    expect(withEntry(once, LOCATION, ENTRY)).toBe(once);
  });
});

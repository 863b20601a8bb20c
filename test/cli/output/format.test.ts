import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { kebabKeys, toJson, toYaml } from '../../../cli/output/format.ts';
import { table } from '../../../cli/output/table.ts';
import { withoutDurations } from '../../../shared/contract/text/duration.ts';
import { escapeLine } from '../../../shared/contract/text/terminal.ts';

const range = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);
const CONTROLS = [
  ...range(0, 8),
  ...range(11, 31),
  ...range(0x7f, 0x9f),
  0x61c,
  0x200e,
  0x200f,
  ...range(0x2028, 0x202e),
  ...range(0x2066, 0x2069),
].map((code) => String.fromCharCode(code));
const controlsIn = (text) => CONTROLS.filter((control) => text.includes(control));

describe('text from a charm', () => {
  const document = Object.fromEntries(
    CONTROLS.map((control) => [`key${control}`, [control, `a\\${control}b`, `one\n${control} two\n`]]),
  );

  it('has every control escaped in a line, and ordinary text kept', () => {
    expect(controlsIn(escapeLine(CONTROLS.join('')))).toEqual([]);
    expect(escapeLine('a\x1b[2J\nb é 日本 👩‍💻')).toBe('a\\u001b[2J\\nb é 日本 👩‍💻');
  });

  it('is escaped without loss in JSON', () => {
    expect(controlsIn(toJson(document))).toEqual([]);
    expect(JSON.parse(toJson(document))).toEqual(document);
  });

  it.each(['1.1', '1.2'])('is escaped without loss in YAML %s', async (version) => {
    const value = { ...document, lookalikes: ['no', '1:30', '1.30', '\\u001b', 'a\tb', '~'] };
    const text = await toYaml(value);
    expect(controlsIn(text)).toEqual([]);
    expect(parse(text, { version })).toEqual(value);
  });

  it('stays in its own cell of a table', () => {
    expect(
      table(
        ['A', 'B'],
        [
          ['日本', 'x\nforged/0  active'],
          ['a\tb', undefined],
        ],
      ),
    ).toEqual(['A     B', '日本  x\\nforged/0  active', 'a b']);
  });
});

it('does not count a growing duration as a change, but counts a changing number', () => {
  expect(withoutDurations('running for 62ms')).toBe(withoutDurations('running for 1m3s'));
  expect(withoutDurations('left: 2 units')).not.toBe(withoutDurations('left: 3 units'));
});

it("gives a record's own keys in kebab-case", () => {
  expect(kebabKeys({ modelUuid: 'u', id: 'Ab' })).toEqual({ 'model-uuid': 'u', id: 'Ab' });
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { WispError } from '../../../../shared/contract/errors.ts';
import { writeYaml } from '../../../../shared/contract/text/write-yaml.ts';
import { YAML_BYTES, YamlFile } from '../../../../shared/contract/text/yaml.ts';
import { anyText, forAll, readsOrRefuses, textLike } from '../../../support/properties.ts';

const read = (content, schema = z.unknown()) => new YamlFile(content, 'f.yaml').read(schema);

test.each([
  ['a byte-order mark and CRLF', '\uFEFFa: |\r\n  b\r\n  c\r\n', { a: 'b\nc\n' }],
  [
    "YAML 1.1's booleans and numbers",
    'a: [yes, Off, "no", 0644, 1_000]',
    { a: [true, false, 'no', 420, 1000] },
  ],
  ['lines that end in CR', 'a: 1\rb: 2\r', { a: 1, b: 2 }],
  ['keys as text', 'on: 1\n1.30: 2\nnull: 3', { on: 1, '1.30': 2, null: 3 }],
  ['dates and times as text', 'a: [2024-01-02, 22:22]', { a: ['2024-01-02', '22:22'] }],
  ['merge keys', 'a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}', { a: { x: 1, y: 2 }, b: { x: 1, y: 3 } }],
  [
    'integers of 64 bits',
    'a: [9007199254740991, 9007199254740993, -9_223_372_036_854_775_808, 0xffffffffffffffff, 1e20]',
    { a: [9007199254740991, 9007199254740993n, -(2n ** 63n), 2n ** 64n - 1n, 1e20] },
  ],
  [
    'tags',
    'a: [!!binary aGVsbG8=, !!str 1, !!int "2", !!float 3, !!bool "no", !!null "", !!python/unicode x]',
    { a: ['hello', '1', 2, 3, false, null, 'x'] },
  ],
  ['sets and ordered maps', 'a: !!set {x}\nb: !!omap [y: 1]', { a: { x: null }, b: [{ y: 1 }] }],
  ['a real U+FFFD, and a pair of escapes', 'a: "\ufffd\\ud83d\\ude00"', { a: '\ufffd😀' }],
  ['document markers', '---\na: 1\n---\n', { a: 1 }],
  ['a file of comments', '# nothing\n', null],
])('reads %s', (_, content, expected) => {
  expect(read(Buffer.from(content))).toEqual(expected);
});

test('reads values as they were typed, through merges too', () => {
  const file = new YamlFile('a: &a {v: 1.30, b: yes, n: ~, s: ""}\nb: {<<: *a}', 'f.yaml');
  const values = { v: '1.30', b: 'yes', n: null, s: '' };
  expect(file.readAsText(z.unknown())).toEqual({ a: values, b: values });
  expect(file.valueAt(['b', 'v'])).toBe(1.3);
});

test.each([
  ['a: 1\nb: 2\na: 3', 'f.yaml, line 3: the key "a" appears twice'],
  ['a: 1\nb: c: d', /^f.yaml, line 2: .*, at "b: c: d"$/],
  ['a:\n\u00a0\u00a0b: 2', 'f.yaml, line 2: the line is indented with a no-break space'],
  ['a: 1\nb: *x', 'f.yaml, line 2: *x refers to no anchor'],
  ['a: &a\n  b: *a', 'f.yaml, line 2: *a contains itself'],
  ['a: !!binary /w==', 'line 1: the value of "a" is not UTF-8 text'],
  ['a: !!binary "not base64!"', 'line 1: the value of "a" is !!binary, but not valid base64'],
  ['a: "\\udcff"', 'line 1: the value of "a" has half of a surrogate pair'],
  ['a: !vault x', 'line 1: the value of "a" has the tag !vault that cannot be applied'],
  ['a: !!int many', 'line 1: the value of "a" has the tag !!int that cannot be applied'],
  ['a: 1\n---\nb: 2', 'f.yaml, line 2: expected one document'],
  [Buffer.from('\uFEFFa: 1', 'utf16le'), 'f.yaml is not UTF-8 text'],
])('refuses %j', (content, message) => {
  expect(() => read(content)).toThrow(message);
});

test.each([
  ['a:\n\tb: hunter2', 'line 2: the line is indented with a tab'],
  ['a:\u00a0hunter2\nb: 2', 'line 1: the colon is followed by a no-break space'],
  ['```yaml\na: hunter2\n```', 'line 1: the line is a Markdown fence, which is not part of the YAML'],
  ['a: 1\nb: hunter2: x', 'line 2: this is not valid YAML'],
  ['a: *hunter2', 'line 1: an alias refers to no anchor; quote it if it is text'],
  ['a: !hunter2', 'line 1: the value of "a" has a tag that cannot be applied; quote it if it is text'],
])('refuses the secret file %j without quoting it', (content, message) => {
  expect(() => new YamlFile(content, 'f.yaml', { secret: true })).toThrow(new RegExp(`^f.yaml, ${message}$`));
});

test('refuses a file that is too large, too deep, or grows without bound through aliases', () => {
  const levels = Array.from({ length: 20 }, (_, i) => `k${i + 1}: &k${i + 1} [${Array(9).fill(`*k${i}`)}]`);
  expect(() => read(['k0: &k0 x', ...levels].join('\n'))).toThrow(/^f.yaml, line 7: the aliases/);
  expect(() => read('#'.repeat(YAML_BYTES + 1))).toThrow('f.yaml is larger than 4 MiB');
  for (const depth of [1500, 20_000]) {
    expect(() => read(`${'['.repeat(depth)}${']'.repeat(depth)}`, z.string())).toThrow(/^f.yaml/);
  }
});

const nested = (innermost, level, count = 12) =>
  [
    `k0: &k0 ${innermost}`,
    ...Array.from({ length: count }, (_, i) => `k${i + 1}: &k${i + 1} ${level(`*k${i}`)}`),
  ].join('\n');
const nine = (alias) => `[${Array(9).fill(alias)}]`;

test.each([
  ['empty lists', nested('[]', nine), 'more than 100000 values'],
  ['empty mappings', nested('{}', nine), 'more than 100000 values'],
  ['merges', nested('{}', (alias) => `{<<: ${nine(alias)}}`), 'more than 100000 values'],
  ['long text', nested('x'.repeat(100_000), nine, 3), 'more than 16 MiB'],
  ['depth', nested('[]', (alias) => `[${alias}]`, 200), 'nested too deeply'],
  [
    'many small documents',
    Array(20)
      .fill(nested('[]', nine, 4))
      .join('\n---\n'),
    'more than 100000 values',
  ],
])('refuses aliases that grow through %s, before it expands any', (_, content, message) => {
  expect(() => YamlFile.documents(content, 'f.yaml')).toThrow(message);
});

test('reads a mapping that is merged in hundreds of times', () => {
  const users = Array.from({ length: 450 }, (_, i) => `k${i}: {<<: *all, own: *one}`);
  expect(read(['all: &all {a: &one 1, b: *one}', ...users].join('\n')).k449).toEqual({ a: 1, b: 1, own: 1 });
});

test.each([
  ['a:\n  - n: 1\n  - n: x', 'f.yaml, line 3: a.1.n: expected a number, got "x"'],
  ['\na:\n  - {}', 'f.yaml, line 3: a.0.n: expected a number, got nothing'],
  ['a: []\nb: 1', 'f.yaml, line 2: b: this key is not known'],
  ['- a', 'f.yaml, line 1: expected a mapping, got a list'],
])('names the line of the schema fault in %j', (content, message) => {
  expect(() => read(content, z.strictObject({ a: z.array(z.object({ n: z.number() })) }))).toThrow(message);
});

test('writes text that reads back the same', () => {
  const value = { on: 'yes', version: '1.30', mode: '0644', lines: 'a\n b\n', '<<': { a: '' } };
  expect(read(writeYaml(value))).toEqual(value);
});

test('names standard input in a fault', () => {
  expect(() => new YamlFile('a: [', '-', { secret: true })).toThrow('standard input, line 1');
});

test('escapes what a YAML 1.1 reader would take for the end of a line', () => {
  expect(writeYaml({ a: 'x\u2028y', b: 'x\u0085y' })).toBe('a: "x\\u2028y"\nb: "x\\u0085y"\n');
});

test('any value that is written is read back', () => {
  const lookalikes = textLike(
    'no',
    '1.30',
    '0x1',
    '0o7',
    '1_0',
    '~',
    '<<',
    '=',
    '---',
    'a: b\n',
    '1:30',
    '.inf',
  );
  const text = fc.oneof(anyText, lookalikes).filter((each) => each.isWellFormed() && each.length < 100);
  const scalar = fc.oneof(text, fc.integer(), fc.boolean(), fc.constant(null));
  forAll(
    fc.array(fc.tuple(text, fc.oneof(scalar, fc.array(scalar, { maxLength: 2 }))), { maxLength: 3 }),
    (entries) => {
      const value = Object.fromEntries(entries);
      expect(Object.entries(read(writeYaml(value)))).toEqual(Object.entries(value));
    },
  );
});

test('any text is read, or refused with the name of its file', () => {
  const examples = ['a: &a {x: 1}\nb: {<<: *a}\n', '- !!str 1\n- ? k\n  : "v\\n"\n', '---\na: |\n  b\n# c\n'];
  const readBothWays = (text) => {
    const file = new YamlFile(text, 'f.yaml');
    return [file.read(z.unknown()), file.readAsText(z.unknown())];
  };
  readsOrRefuses(readBothWays, WispError, examples);
});

test.each(['\u00a0', '\ufeffa'])('reads back the key %j', (key) => {
  expect(read(writeYaml({ [key]: 1 }))).toEqual({ [key]: 1 });
});

test.each([300, 5000])('refuses lists that are nested %d deep', (depth) => {
  expect(() => read('['.repeat(depth) + ']'.repeat(depth))).toThrow(
    'line 1: lists and mappings are nested too',
  );
});

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readActions } from '../../../../cli/charm/actions.ts';
import { UsageError } from '../../../../cli/errors.ts';
import { readParameters } from '../../../../cli/task/parameters.ts';
import { readJson, writeJson } from '../../../../shared/contract/text/exact-json.ts';
import { YamlFile } from '../../../../shared/contract/text/yaml.ts';
import { checkParameters } from '../../../../shared/features/tasks/parameters.ts';
import { anyText, forAllAsync, readOrRefuse, textLike } from '../../../support/properties.ts';

const read = (text, within = undefined) => readActions(new YamlFile(text, 'actions.yaml'), within);

const { schema } = read(`
backup:
  params:
    version: {type: string, default: 1.30}
    mode: {type: string, enum: [on, off], default: ''}
    keep: {type: integer, minimum: 0, exclusiveMinimum: true, x-note: anything}
    name: {type: string, pattern: '(?i)\\A[a-z]+\\z'}
    file: {type: object, properties: {kind: {default: tar}, level: {type: string, default: 1.10}}}
  required: [keep]
  additionalProperties: false
`).backup;

describe('actions.yaml', () => {
  test('may be empty, hold actions without a body, or be part of charmcraft.yaml', () => {
    expect(read('# none')).toEqual({});
    expect(
      read('name: x\nactions:\n  a:\n  b: {parallel: yes, execution-group: g, description: no}', 'actions'),
    ).toMatchObject({
      a: { description: 'No description', parallel: false, schema: { type: 'object', properties: {} } },
      b: { description: 'no', parallel: true, executionGroup: 'g' },
    });
  });

  test.each([
    ['a:\nBack_up:', 'line 2: Back_up: "Back_up" is not a valid action name'],
    ['juju-exec:', 'reserved'],
    ['a:\n  params:\n    x: {$ref: "#"}', 'line 3: $ref is not allowed'],
    [
      'a:\n  params:\n    x: {default: 18446744073709551616}',
      'line 3: the default of parameter "x" does not fit',
    ],
    ['a:\n  required: x', 'line 2: a.required: expected a list'],
  ])('%j is refused with its line', (text, message) => {
    expect(() => read(text)).toThrow(message);
  });
});

describe('parameters', () => {
  test('get their defaults, nested ones too, which need not fit the schema', async () => {
    expect(await checkParameters(schema, { keep: 1, name: 'Ab' })).toEqual({
      keep: 1,
      name: 'Ab',
      version: '1.30',
      mode: '',
      file: { kind: 'tar', level: '1.10' },
    });
  });

  test('are refused with every fault at once', async () => {
    await expect(checkParameters(schema, { mode: 'x', other: 1 })).rejects.toThrow(
      'validation failed: "keep" is required, "other" is not a parameter and "mode" must be one of ["on","off"]',
    );
    await expect(checkParameters(schema, { keep: 0 })).rejects.toThrow('"keep" must be > 0');
  });

  const BIG = 1767068416123456789n;
  test.each([
    [{ type: 'integer', minimum: BIG, maximum: BIG }, BIG, BIG + 1n, `must be <= ${BIG}`],
    [{ minimum: BIG, exclusiveMinimum: true }, BIG + 1n, BIG, `must be > ${BIG}`],
    [{ enum: [BIG, 'x'] }, BIG, BIG - 1n, `must be one of [${BIG},"x"]`],
    [{ items: { multipleOf: 2 } }, [BIG + 1n], [BIG], 'must be multiple of 2'],
    [
      { uniqueItems: true },
      [BIG, BIG + 1n],
      [
        { a: 1, b: BIG },
        { b: BIG, a: 1 },
      ],
      'must NOT have duplicate',
    ],
    [{ type: 'integer' }, 2n ** 64n - 1n, 2n ** 64n, 'parameter "x" does not fit in 64 bits'],
    [{}, [-(2n ** 63n)], [-(2n ** 63n) - 1n], 'parameter "x.0" does not fit in 64 bits'],
    [{ type: 'number' }, 10n ** 20n, Infinity, 'does not fit'],
    [{ type: 'integer' }, 1e15, 1e18, 'parameter "x" is a float'],
  ])('are checked to the last digit, case %#', async (x, good, bad, message) => {
    expect(await checkParameters({ properties: { x } }, { x: good })).toEqual({ x: good });
    await expect(checkParameters({ properties: { x } }, { x: bad })).rejects.toThrow(message);
  });

  test('cannot hang or crash the controller through their schema', async () => {
    const check = (x) => checkParameters({ $async: true, properties: { x } }, { x: `${'a'.repeat(80)}!` });
    await expect(check({ pattern: '^(a+)+$' })).rejects.toThrow('must match pattern');
    await expect(check({ pattern: '^(?=a)(a+)+$' })).rejects.toThrow('took over 2s');
    await expect(check({ type: 'text' })).rejects.toThrow("the charm's schema for this action is not valid");
    await expect(check({ type: 'integer' })).rejects.toThrow('must be integer');
  });

  test('on the command line are YAML, unless the schema or --string-args says text', async () => {
    const pairs = ['version=1.30', 'name="a b"', 'mode=a: [b', 'keep=2', 'file.kind=yes', 'file.list=[1, x]'];
    expect(await readParameters(schema, { pairs })).toEqual({
      version: '1.30',
      name: 'a b',
      mode: 'a: [b',
      keep: 2,
      file: { kind: true, list: [1, 'x'] },
    });
    expect(await readParameters(schema, { pairs: ['keep=2'], asText: true })).toEqual({ keep: '2' });
    await expect(readParameters(schema, { pairs: ['keep=[1'] })).rejects.toThrow('the value of keep');
  });
});

describe('any parameter on a command line', () => {
  test('is found at its path, with the value that JSON reads', async () => {
    const path = fc.array(fc.constantFrom('a', 'b-c', 'constructor', '__proto__'), {
      minLength: 1,
      maxLength: 3,
    });
    const scalar = fc.oneof(
      fc.integer(),
      fc.boolean(),
      anyText.filter((text) => text.isWellFormed()),
    );
    await forAllAsync(fc.tuple(path, fc.oneof(scalar, fc.array(scalar))), async ([keys, value]) => {
      const values = await readParameters({}, { pairs: [`${keys.join('.')}=${JSON.stringify(value)}`] });
      expect(keys.reduce((inner, key) => Object.getOwnPropertyDescriptor(inner, key).value, values)).toEqual(
        value,
      );
    });
  });

  test('is refused, or can be sent as JSON unchanged', async () => {
    await forAllAsync(textLike('keep=3', 'version=1.30', 'file.kind={a: [.inf, !!str b]}'), async (pair) => {
      const values = await readOrRefuse(() => readParameters(schema, { pairs: [pair] }), UsageError);
      if (values) expect(readJson(writeJson(values))).toEqual(values);
    });
  });
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  constraintsText,
  ignoredConstraints,
  mergeConstraints,
  parseConstraints,
} from '../../../../../shared/contract/api/schemas/constraints.ts';
import { WispError } from '../../../../../shared/contract/errors.ts';
import { seeded } from '../../../../support/properties.ts';

const stated = fc
  .record(
    {
      arch: fc.constantFrom('amd64', 'arm64'),
      cores: fc.nat(64),
      mem: fc.tuple(fc.nat(4096), fc.constantFrom('', 'M', 'G', 'GiB', 'T')).map((parts) => parts.join('')),
      'instance-type': fc.constantFrom('t3.small', 'm5.large'),
      zones: fc.subarray(['a', 'b', 'c'], { minLength: 1 }),
    },
    { requiredKeys: [] },
  )
  .chain((values) => {
    const pairs = Object.entries(values).map(([name, value]) => `${name}=${value}`);
    return fc.shuffledSubarray(pairs, { minLength: pairs.length });
  })
  .map((pairs) => pairs.join(' '));

test('reads sizes as MiB, lists, and the older name of cores', () => {
  expect(
    parseConstraints(' mem=1.5G\tcpu-cores=2 zones=a,b root-disk=512 allocate-public-ip=false arch='),
  ).toEqual({
    mem: 1536,
    cores: 2,
    zones: ['a', 'b'],
    'root-disk': 512,
    'allocate-public-ip': false,
  });
});

test.each([
  ['mem', 'expected a constraint as name=value, got "mem"'],
  ['memory=4G', 'unknown constraint "memory"'],
  ['constructor=1', 'unknown constraint "constructor"'],
  ['mem=4G,cores=2', 'constraint "mem" is "4G,cores=2": expected a size'],
  ['cores=2 cpu-cores=2', 'constraint "cores" is given twice'],
  ['mem=999999P', 'too large'],
])('refuses %s', (text, cause) => {
  expect(() => parseConstraints(text)).toThrow(cause);
});

test.each([
  ['mem=2G cores=2', 'mem=4G', 'cores=2 mem=4096M'],
  ['mem=2G cores=2', 'mem=', 'cores=2'],
  ['mem=2G arch=arm64', 'instance-type=t4g.small', 'arch=arm64 instance-type=t4g.small'],
  ['instance-type=t3.small', 'cores=8', 'cores=8'],
])("a model's %s under an application's %s gives %s", (inherited, own, merged) => {
  expect(mergeConstraints(inherited, own)).toBe(merged);
});

test('names those that a cloud does not act on', () => {
  expect(ignoredConstraints(['mem'], 'mem=1G zones=a tags=')).toEqual(['zones']);
});

test('the stored spelling means the same, and is its own spelling', () => {
  fc.assert(
    fc.property(stated, (text) => {
      fc.pre(constraintsText.safeParse(text).success);
      const stored = constraintsText.parse(text);
      expect(parseConstraints(stored)).toEqual(parseConstraints(text));
      expect(constraintsText.parse(stored)).toBe(stored);
    }),
    seeded(300),
  );
});

test('any text is read or refused with a cause', () => {
  const piece = fc.oneof(
    fc.constantFrom('mem', 'zones', 'cores', '=', ' ', ',', '4G', '__proto__'),
    fc.string(),
  );
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      try {
        parseConstraints(pieces.join(''));
      } catch (error) {
        expect(error).toBeInstanceOf(WispError);
      }
    }),
    seeded(300),
  );
});

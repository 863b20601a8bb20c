import fc from 'fast-check';
import { expect, test } from 'vitest';
import { unitsIn } from '../../../../../shared/contract/values/spans.ts';
import {
  countIn,
  spansUnit,
  withoutUnit,
  withUnits,
} from '../../../../../shared/features/relations/counterparts/spans.ts';
import { forAll } from '../../../../support/properties.ts';

const unit = fc.nat(30).map((number) => `db/${number}`);

test('spans hold what a set would, in order and in the fewest runs', () => {
  const steps = fc.array(fc.record({ added: fc.array(unit), removed: unit }));
  const behavesAsSet = (all) => {
    const expected = new Set();
    let spans = [];
    for (const { added, removed } of all) {
      const before = structuredClone(spans);
      const grown = withUnits(spans, added);
      expect(spans).toEqual(before);
      spans = withoutUnit(grown, removed);
      for (const name of added) expected.add(name);
      expected.delete(removed);
      const everyName = Array.from({ length: 32 }, (_, number) => `db/${number}`);
      const held = everyName.filter((name) => expected.has(name));
      expect(unitsIn(spans, 'db')).toEqual(held);
      expect(everyName.filter((name) => spansUnit(spans, name))).toEqual(held);
      expect(countIn(spans)).toBe(held.length);
      expect(spans.filter(([first]) => expected.has(`db/${first - 1}`))).toEqual([]);
    }
  };
  forAll(steps, behavesAsSet);
});

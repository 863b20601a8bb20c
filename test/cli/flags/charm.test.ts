import { expect, it } from 'vitest';
import { UsageError } from '../../../cli/errors.ts';
import { addCharmResource } from '../../../cli/flags/charm.ts';
import { parsePair } from '../../../cli/input/assignments.ts';
import { readsOrRefuses } from '../../support/properties.ts';

it('any text is refused, or is a resource with its file or revision', () => {
  readsOrRefuses(addCharmResource, UsageError, ['seed=./a=b.sql', 'image=12'], (chosen, text) => {
    const { key, value } = parsePair(text);
    expect(Object.entries(chosen)).toEqual([[key, expect.toBeOneOf([value, Number(value)])]]);
  });
});

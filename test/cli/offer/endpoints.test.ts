import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { UsageError } from '../../../cli/errors.ts';
import { offeredEndpoints } from '../../../cli/offer/endpoints.ts';
import { before, optional } from '../../support/optional-parts.ts';
import { forAll, readsOrRefuses } from '../../support/properties.ts';

const application = fc.stringMatching(/^[a-z][a-z0-9]{0,5}(-[0-9]?[a-z][a-z0-9]{0,3}){0,2}$/);

describe('offered endpoints', () => {
  test('are read back in order and once each, from any model and with spaces around a comma', () => {
    const name = fc.stringMatching(/^[a-z0-9][a-z0-9-]{0,8}$/);
    const owner = fc.stringMatching(/^[a-z][a-z.+-]{0,4}[a-z](@[a-z]{1,4}\.[a-z]{2})?$/);
    const parts = {
      model: optional(fc.record({ controller: optional(name), owner: optional(owner), model: name })),
      application,
      endpoints: fc.uniqueArray(fc.stringMatching(/^[a-z][a-z0-9]{0,4}([_-][a-z0-9]{1,3})?$/), {
        minLength: 1,
      }),
    };
    forAll(fc.tuple(fc.record(parts), fc.constantFrom(',', ', ', ' , ')), ([offered, comma]) => {
      const { model, endpoints } = offered;
      const place = model && `${before(model.controller, ':')}${before(model.owner, '/')}${model.model}`;
      const list = [...endpoints, endpoints[0]].join(comma);
      expect(offeredEndpoints(`${before(place, '.')}${offered.application}:${list}`)).toEqual(offered);
    });
  });

  test('are refused after any slip, or lose none of their names', () => {
    const examples = ['store:db', 'data.mysql:database,metrics', 'prod:j.doe/data.pg:a_b,c-d'];
    readsOrRefuses(offeredEndpoints, UsageError, examples, ({ model, application, endpoints }, text) => {
      const place =
        model && `${before(model.controller, ':')}${before(model.owner, '/')}${model.model ?? ''}`;
      const colon = text.lastIndexOf(':');
      expect(`${before(place, '.')}${application}`).toBe(text.slice(0, colon));
      expect(endpoints).toEqual([...new Set(text.slice(colon + 1).match(/[^\s,]+/g))]);
    });
  });
});

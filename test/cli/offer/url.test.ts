import fc from 'fast-check';
import { expect, it } from 'vitest';
import { UsageError } from '../../../cli/errors.ts';
import { agreedModel } from '../../../cli/offer/lookup.ts';
import { formatOfferUrl, offerUrl, offerUrlWithEndpoint, partialOfferUrl } from '../../../cli/offer/url.ts';
import { forAll, readsOrRefuses } from '../../support/properties.ts';

it.each([
  ['m.db', {}],
  ['prod:m.db', { controller: 'prod' }],
  ['admin/m.db', { owner: 'admin' }],
  ['m.db:db', { endpoint: 'db' }],
  ['m.db:db-admin', { endpoint: 'db-admin' }],
  ['m.db:db_admin', { endpoint: 'db_admin' }],
  ['j.doe@example.com/m.db:db-admin', { owner: 'j.doe@example.com', endpoint: 'db-admin' }],
  ['eu-1:j.doe/m.db:db-admin', { controller: 'eu-1', owner: 'j.doe', endpoint: 'db-admin' }],
])('reads %s', (text, parts) => {
  expect(offerUrlWithEndpoint(text)).toEqual({ model: 'm', offer: 'db', ...parts });
});

it.each([
  ['prod:', { controller: 'prod' }],
  ['admin/', { owner: 'admin' }],
  ['m', { model: 'm' }],
  ['prod:admin/m', { controller: 'prod', owner: 'admin', model: 'm' }],
])('reads the partial URL %s', (text, parts) => {
  expect(partialOfferUrl(text)).toEqual(parts);
});

it.each([
  ...['', ':m.db', 'a/b/m.db', '/m.db', 'm.', 'm.db:', 'm.db.x', 'a:b:m.db'].map((text) => [
    text,
    'is not valid',
  ]),
  ['.db', 'names no model'],
  ['prod:admin/m', 'names no offer'],
  ['m.db:db', 'names an endpoint'],
  ['m.db-1', 'not a valid application name'],
  ['M.db', 'not a valid model name'],
])('refuses %j as a usage error', (text, fault) => {
  expect(() => offerUrl(text)).toThrow(
    expect.objectContaining({ exitCode: 2, message: expect.stringContaining(fault) }),
  );
});

it('joins what flags and URLs say of a model, and refuses a disagreement', () => {
  expect(agreedModel({})).toBeUndefined();
  expect(agreedModel({ controller: 'prod' }, offerUrl('m.db'))).toEqual({ controller: 'prod', model: 'm' });
  expect(() => agreedModel({ controller: 'dev' }, offerUrl('prod:m.db'))).toThrow(
    'both controller "dev" and',
  );
  expect(() => agreedModel({ model: { model: 'n' } }, offerUrl('m.db'))).toThrow('both model "n" and');
});

it('reads back any URL that it writes', () => {
  const plain = fc.stringMatching(/^[a-z0-9][a-z0-9-]{0,5}$/);
  const parts = {
    controller: plain,
    owner: fc.stringMatching(/^[a-zA-Z][a-z.+-]{0,3}[a-z0-9](@[a-z][a-z.]{0,3})?$/),
    model: plain,
    offer: fc.stringMatching(/^[a-z]{1,3}(-[a-z][0-9])?$/),
  };
  forAll(fc.record(parts, { requiredKeys: ['model', 'offer'] }), (url) => {
    expect(offerUrl(formatOfferUrl(url))).toEqual(url);
  });
});

it('refuses any text, or loses none of it', () => {
  readsOrRefuses(offerUrlWithEndpoint, UsageError, ['m.db', 'eu-1:j.doe@x/m.db:db_admin'], (url, text) => {
    expect([formatOfferUrl(url), url.endpoint].filter(Boolean).join(':')).toBe(text);
  });
  readsOrRefuses(partialOfferUrl, UsageError, ['prod:', 'admin/', 'prod:admin/m'], (url, text) => {
    expect(Object.values(url).join('').replace(/\./g, '')).toBe(text.replace(/[:/.]/g, ''));
  });
});

// A consumer's token, and the address that it is sent to.

import { expect, test } from 'vitest';
import { LIMITS } from '../../shared/contract/limits.ts';
import { HOUR } from '../../shared/contract/text/duration.ts';
import { consume } from '../support/consuming.ts';
import { charm } from '../support/control-plane.ts';
import {
  addModels,
  consuming,
  converge,
  far,
  near,
  offering,
  poll,
  related,
  saasStatus,
  token,
  useTwoControllers,
} from '../support/two-controllers.ts';

useTwoControllers();

test('a quiet poll is one request with no credential, however many consume', async () => {
  await related();
  await consume({ from: far, offer: `${offering.name}.pg`, into: near, model: consuming, name: 'second' });
  await converge();
  const requests = [];
  far.faults.beforeRequest = (event) => void requests.push(event);
  await poll();
  const polls = requests.map(({ rawPath, headers, body }) => [
    rawPath,
    headers.authorization,
    body.includes(token),
  ]);
  expect(new Set(polls.map(String))).toEqual(new Set(['/v1/identity,,false']));
  expect(
    JSON.parse(Buffer.from(requests[0].body, requests[0].isBase64Encoded ? 'base64' : 'utf8')).checks,
  ).toHaveLength(2);
});

test("a consumer's token is stored sealed, and reaches its own offer's endpoints alone", async () => {
  await related({ server: charm({ provides: { sql: 'sql', admin: 'sql' } }) });
  for (const plane of [near, far]) expect(JSON.stringify(plane.context.store.records())).not.toContain(token);
  const holder = far.clientFor(token);
  const exchange = { key: 9, endpoint: 'admin', consumerEndpoint: 'db', have: {}, bags: [] };
  for (const [route, input] of [
    ['exchangeRelation', exchange],
    ['status', { model: offering.name }],
    ['findOffers', {}],
    ['poll', {}],
  ]) {
    await expect(holder.call(route, input)).rejects.toMatchObject({ code: 'forbidden' });
  }
  await holder.call('endRelation', { key: 0 });
  expect(await holder.call('exchangeRelation', { ...exchange, key: 0, endpoint: 'sql' })).toEqual({
    state: 'ended',
  });

  const flood = (owner) => ({
    owner: String(owner),
    version: 1,
    member: false,
    data: { x: 'x'.repeat(LIMITS.bagBytes - 10) },
  });
  const sendFloods = async () => {
    for (let first = 0; first < 50; first += 10) {
      const bags = Array.from({ length: 10 }, (_, index) => flood(first + index));
      await holder.call('exchangeRelation', { ...exchange, endpoint: 'sql', bags });
    }
  };
  near.faults.dropEvents = true;
  await expect(sendFloods()).rejects.toThrow('at most 16 MiB');
  near.faults.dropEvents = false;
  await near.skip(0);
});

test('only a controller admin introduces an address, and a token that is never used lapses', async () => {
  await addModels();
  await offering.deploy('pg', charm({ provides: { sql: 'sql' } }), { units: 0 });
  await offering.call('addOffer', { application: 'pg', endpoints: ['sql'] });
  const writer = near.clientFor(await near.addUser('dave'));
  await consuming.call('grant', { user: 'dave', access: 'write' });
  const target = { from: far, offer: `${offering.name}.pg`, into: near, model: consuming };

  await expect(consume({ ...target, by: writer })).rejects.toThrow('only a controller admin may introduce');
  await expect(consume({ ...target, url: 'http://example.invalid' })).rejects.toThrow(
    'is not an HTTPS address',
  );
  await expect(consume({ ...target, integrate: ['nothing', 'db'] })).rejects.toThrow('"nothing" not found');
  expect(await saasStatus()).toBeUndefined();
  await consume(target);
  await consume({ ...target, by: writer, name: 'second' });
  await expect(consume({ ...target, by: writer, name: 'third', url: near.engines.apiUrl })).rejects.toThrow(
    'is known at',
  );
  await poll();
  await Promise.all([near.skip(2 * HOUR), far.skip(2 * HOUR)]);
  const { consumers } = await offering.call('showOffer', { offer: 'pg' });
  expect(consumers.map(({ saas }) => saas)).toEqual(['db', 'second']);
});

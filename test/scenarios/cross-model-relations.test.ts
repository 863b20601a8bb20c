import { describe, expect, test, vi } from 'vitest';
import { LIMITS } from '../../shared/contract/limits.ts';
import { MINUTE } from '../../shared/contract/text/duration.ts';
import { advanceRemovals } from '../../shared/features/teardown/advance.ts';
import { consume } from '../support/consuming.ts';
import { charm } from '../support/control-plane.ts';
import { writes } from '../support/played-agent.ts';
import {
  addOfferingModel,
  consuming,
  converge,
  far,
  NOW,
  near,
  offered,
  offering,
  poll,
  related,
  saasStatus,
  useTwoControllers,
} from '../support/two-controllers.ts';

useTwoControllers();

/** Down for other controllers. Its own agents still reach it. */
const DOWN = ({ rawPath }) =>
  rawPath.startsWith('/v1/agent') ? undefined : { statusCode: 502, body: 'Bad Gateway' };
test.each([
  ['between controllers', () => far],
  ['between models of one controller', () => near],
])('data, joins and departures flow both ways %s', async (_, from) => {
  await offered({ from: from() });
  const seen = {};
  const big = 'x'.repeat(LIMITS.bagBytes - 100);
  const handshake = (unit, { name, relations: [relation] }) => {
    if (!relation) return undefined;
    const { id, remoteApplication, bags, members } = relation;
    seen[unit] = { application: bags[remoteApplication], units: members.map((member) => bags[member].role) };
    const own = (owner, data) => ({ relationId: id, owner, data });
    if (name === 'db-relation-created')
      return writes(own('application', { want: 'shop' }), own('unit', { role: 'client' }));
    const want = bags[remoteApplication].want;
    return want && unit === 'pg/0'
      ? writes(own('application', { database: want, big }), own('unit', { role: 'primary' }))
      : undefined;
  };
  const traces = await converge(handshake, from());
  expect(traces['pg/0']).toMatch(
    /^sql-relation-created .*sql-relation-joined\(remote\/0\) sql-relation-changed\(remote\/0\)/,
  );
  expect(seen).toEqual({
    'pg/0': { application: { want: 'shop' }, units: ['client'] },
    'web/0': { application: { database: 'shop', big }, units: ['primary'] },
  });
  expect(await near.context.schedules.list()).toHaveLength(from() === far ? 1 : 0);

  await offering.call('addUnits', { application: 'pg' });
  expect((await converge(undefined, from()))['web/0']).toBe(
    'db-relation-joined(db/1) db-relation-changed(db/1)',
  );
  await consuming.remove('unit', 'web/0', NOW);
  expect(await converge(undefined, from())).toEqual({
    'pg/0': 'sql-relation-departed(remote/0)',
    'pg/1': 'sql-relation-departed(remote/0)',
  });
});

describe('leaving', () => {
  const BOTH_LEAVE = {
    'pg/0': 'sql-relation-departed(remote/0) sql-relation-broken',
    'web/0': 'db-relation-departed(db/0) db-relation-broken',
  };

  test.each([
    ['the consumer removes the relation', () => consuming.remove('relation', 0), 'unknown'],
    ['the offering side removes the relation', () => offering.remove('relation', 0), 'unknown'],
    ['the consumer removes the SAAS', () => consuming.remove('saas', 'db'), undefined],
    ['the offer is forced away', () => offering.remove('offer', 'pg', NOW), 'terminated'],
  ])('runs the hooks of both sides when %s', async (_, leave, status) => {
    await related();
    await leave();
    expect(await converge()).toEqual(BOTH_LEAVE);
    expect([(await offering.status()).relations, (await consuming.status()).relations]).toEqual([[], []]);
    expect((await saasStatus())?.current).toBe(status);
    expect(await near.context.schedules.list()).toHaveLength(status === 'unknown' ? 1 : 0);
  });

  test('is a named blocker while the other controller is down, and force needs nobody', async () => {
    await related();
    far.faults.beforeRequest = DOWN;
    await consuming.remove('saas', 'db');
    expect(await consuming.runHooks()).toEqual({ 'web/0': BOTH_LEAVE['web/0'] });
    expect((await consuming.status()).blockers).toMatchObject([
      {
        entity: { kind: 'saas', id: 'db' },
        reason: 'remote-error',
        commands: expect.arrayContaining([`wisp remove-saas -m ${consuming.name} db --force`]),
      },
    ]);
    expect((await consuming.call('why', { kind: 'relation', id: '0' })).trees).toMatchObject([
      { reason: 'remote-error', remedy: expect.any(String) },
    ]);
    await consuming.remove('saas', 'db', { force: true });
    await near.settle();
    expect(await saasStatus()).toBeUndefined();
    expect((await consuming.events()).at(-1).message).toBe('removed without telling the offering side');

    far.faults.beforeRequest = undefined;
    await Promise.all([near.skip(10 * MINUTE), far.skip(10 * MINUTE)]);
    expect((await offering.status()).offers.pg).toMatchObject({
      'active-connected-count': 0,
      'stale-consumer-count': 1,
    });
    for (const kind of ['offer', 'application']) {
      await expect(offering.remove(kind, 'pg')).rejects.toThrow(
        `used by 1 consumer: near:${consuming.name}.db (user admin, stale`,
      );
    }
  });

  test.each([
    ['relation', 0],
    ['application', 'web'],
  ])('a relation whose %s was forced away in an outage is ended there afterwards', async (kind, id) => {
    await related();
    far.faults.beforeRequest = DOWN;
    await consuming.remove(kind, id, NOW);
    await near.settle();
    expect((await consuming.status()).relations).toEqual([]);
    far.faults.beforeRequest = undefined;
    expect(await converge()).toEqual({ 'pg/0': BOTH_LEAVE['pg/0'] });
  });

  test('a consuming model follows the teardown contract with the other controller dead', async () => {
    await related();
    far.faults.beforeRequest = DOWN;
    await consuming.call('destroyModel', { timeoutMs: MINUTE });
    await consuming.runHooks();
    await consuming.call('destroyModel', { timeoutMs: 1000 });
    const { causes } = await consuming.untilDestruction(({ state }) => state === 'blocked');
    expect(causes.blockers.map(({ reason }) => reason)).toEqual(['remote-error']);
    await consuming.call('destroyModel', { force: true });
    expect(await consuming.untilDestruction(({ phase }) => phase === 'done')).toMatchObject({
      leftoverCount: 0,
    });
  });

  test('an offering model needs no consumer, and consuming under the name again replaces what it terminated', async () => {
    await related();
    await offering.call('destroyModel');
    await offering.runHooks();
    await offering.untilDestruction(({ phase }) => phase === 'done');
    await poll();
    expect(await saasStatus()).toMatchObject({
      current: 'terminated',
      message: 'the offer has been removed',
    });
    await expect(consuming.call('integrate', { endpoints: ['web', 'db'] })).rejects.toThrow('is terminated');

    await addOfferingModel();
    await offering.deploy('pg', charm({ provides: { sql: 'sql' } }));
    await offering.call('addOffer', { application: 'pg', endpoints: ['sql'] });
    await consume({
      from: far,
      offer: `${offering.name}.pg`,
      into: near,
      model: consuming,
      integrate: ['web', 'db'],
    });
    expect((await converge())['web/0']).toMatch(/db-relation-broken.*db-relation-joined\(db\/0\)/);
    expect((await consuming.status()).relations).toMatchObject([{ id: 1 }]);
  });

  test('a suspended relation breaks on both sides, and joins again when resumed', async () => {
    await related();
    await expect(consuming.call('suspendRelation', { relation: 0 })).rejects.toMatchObject({
      code: 'refused',
    });
    await offering.call('suspendRelation', { relation: 0, message: 'unpaid' });
    expect(await converge()).toEqual(BOTH_LEAVE);
    expect((await consuming.status()).relations).toMatchObject([{ status: 'suspended', message: 'unpaid' }]);
    await offering.call('resumeRelation', { relation: 0 });
    const traces = await converge();
    expect(traces['web/0']).toMatch(/^db-relation-created .*db-relation-joined\(db\/0\) db-relation-changed/);
    expect(traces['pg/0']).toMatch(
      /^sql-relation-created .*sql-relation-joined\(remote\/0\) sql-relation-changed/,
    );
  });

  test('losing consume access suspends, shows as an error, and still lets the consumer leave', async () => {
    await related({ as: 'carol' });
    const access = { offer: 'pg', user: 'carol', access: 'consume' };
    expect(await offering.call('revokeOffer', access)).toEqual({ access: 'read' });
    expect(await converge()).toEqual(BOTH_LEAVE);
    expect(await saasStatus()).toMatchObject({
      current: 'error',
      message: expect.stringContaining('access refused'),
    });
    await expect(offering.call('resumeRelation', { relation: 0 })).rejects.toThrow('may no longer consume');
    await consuming.remove('saas', 'db');
    await converge();
    expect([await saasStatus(), (await offering.call('showOffer', { offer: 'pg' })).consumers]).toEqual([
      undefined,
      [],
    ]);
  });
});

test('an outage runs no hook, is one event however long it lasts, and loses no change', async () => {
  await related();
  const notices = near.notices.length;
  const published = vi.spyOn(near.context.bus, 'publish');
  far.faults.beforeRequest = DOWN;
  await consuming.call('addUnits', { application: 'web' });
  expect(Object.keys(await converge())).toEqual(['web/1']);
  const { since } = await saasStatus();
  await poll();
  expect(await saasStatus()).toMatchObject({ current: 'error', since });

  far.faults.beforeRequest = undefined;
  expect(await converge()).toEqual({
    'pg/0': 'sql-relation-joined(remote/1) sql-relation-changed(remote/1)',
  });
  expect((await consuming.events()).map(({ type }) => type)).toEqual(['saas-error', 'saas-recovered']);
  expect(near.notices.slice(notices).map(({ state }) => state)).toEqual(['bad-reply', 'answering']);
  expect(published.mock.calls.flatMap(([, { state }]) => state ?? [])).toEqual(['bad-reply', 'answering']);
});

test("one SAAS's trouble after a good check is shown, is not polled faster, and holds up no other", async () => {
  await offered();
  await consume({ from: far, offer: `${offering.name}.pg`, into: near, model: consuming, name: 'second' });
  const refusal = { statusCode: 401, body: '{"error":{"code":"unauthorized","message":"no token"}}' };
  far.faults.beforeRequest = ({ rawPath }) => (rawPath.endsWith('/exchanges') ? refusal : undefined);
  await consuming.runHooks();
  await near.skip(3 * MINUTE);
  await far.skip(3 * MINUTE);
  await poll();
  expect(await saasStatus()).toMatchObject({ current: 'error', message: 'access refused: no token' });
  const [{ lastError, lastPoll, nextPoll }] = (await near.client.call('listRemoteControllers', {})).items;
  expect([lastError.reason, Date.parse(nextPoll) - Date.parse(lastPoll)]).toEqual(['access-refused', MINUTE]);
  await consuming.remove('saas', 'second');
  await near.settle();
  expect(Object.keys((await consuming.status())['application-endpoints'])).toEqual(['db']);
});

test('a SAAS that is forced away leaves no consumer on its own controller', async () => {
  await related({ from: near });
  near.faults.dropEvents = true;
  await consuming.remove('saas', 'db', NOW);
  await advanceRemovals(near.context, consuming.uuid);
  expect((await offering.call('showOffer', { offer: 'pg' })).consumers).toEqual([]);
  near.faults.dropEvents = false;
  await near.skip(0);
});

test("the offering side's refusal of a relation is shown on it", async () => {
  const server = charm({ provides: { sql: 'sql' } });
  server.endpoints[0].limit = 1;
  await related({ server });
  await consuming.deploy('blog', charm({ requires: { db: 'sql' } }), { units: 0 });
  await consuming.call('integrate', { endpoints: ['blog', 'db'] });
  await poll();
  expect((await consuming.status()).relations[1]).toMatchObject({
    status: 'error',
    message: 'pg:sql takes at most 1 relation',
  });
});

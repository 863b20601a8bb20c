import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { SECRETS_PER_EXCHANGE } from '../../shared/contract/api/schemas/secret-news.ts';
import { transact } from '../../shared/kernel/change.ts';
import { runWork } from '../../shared/loops/runner.ts';
import { consume } from '../support/consuming.ts';
import { charm, startControlPlane, until } from '../support/control-plane.ts';
import { MemoryStore } from '../support/memory-store.ts';
import { strayRecords } from '../support/stray-records.ts';
import { beginWithTools, inHook, POKE, secretHooks } from '../support/tool-calls.ts';

const planes = {};
beforeAll(async () => {
  [planes.near, planes.far] = await Promise.all([
    startControlPlane({ store: new MemoryStore() }),
    startControlPlane({ store: new MemoryStore() }),
  ]);
});
afterAll(async () => {
  for (const plane of Object.values(planes)) await plane.stop();
  expect(Object.values(planes).flatMap(({ errors }) => errors)).toEqual([]);
});

const NOW = { force: true, noWait: true };
const PASSWORD = 'correct-horse-battery';

describe.each([
  ['between controllers', 'far'],
  ['within a controller', 'near'],
])('a secret granted over an offer %s', (_, where) => {
  let near, from, pg, web, uri;

  /** Polls until no exchange calls for another. */
  async function sync() {
    for (let round = 0; round < 2; round++) {
      await from.settle();
      await near.settle();
      await transact(near.context, async (change) => change.markDue({ kind: 'remote-poll', id: from.uuid }));
      await runWork(near.context, { kind: 'remote-poll', id: from.uuid });
      await near.settle();
    }
    await from.settle();
  }

  /** `$R` stands for the unit's relation. Gives what the last tool printed. */
  const run = ({ model, unit }, ...commands) =>
    inHook(model, unit, async ({ tool, hook }) => {
      let printed;
      for (const command of commands) printed = await tool(command.replace('$R', hook.relations[0]?.id));
      return printed;
    });
  const copiesOn = async (plane) =>
    plane.context.store.records().filter(({ sk, value }) => sk.startsWith('secret#') && value.source);

  beforeAll(async () => {
    [near, from] = [planes.near, planes[where]];
    pg = { model: await from.addModel(), unit: 'pg/0' };
    web = { model: await near.addModel(), unit: 'web/0' };
    await pg.model.deploy('pg', charm({ provides: { sql: 'sql' }, options: POKE }));
    await web.model.deploy('web', charm({ requires: { db: 'sql' }, options: POKE }));
    await pg.model.call('addOffer', { application: 'pg', endpoints: ['sql'] });
    await consume({ from, offer: `${pg.model.name}.pg`, into: near, model: web.model });
    await web.model.call('integrate', { endpoints: ['web', 'db'] });
    for (let round = 0; round < 3; round++) {
      await sync();
      await Promise.all([pg.model.runHooks(), web.model.runHooks()]);
    }
  });

  const directions = [
    ['offering', () => [pg, web]],
    ['consuming', () => [web, pg]],
  ];
  // Within a controller only the transport differs.
  test.each(where === 'far' ? directions : directions.slice(0, 1))(
    'by the %s side is there when its URI is, and is tracked, pruned and revoked',
    async (_, sides) => {
      const [owner, reader] = sides();
      uri = await run(owner, `secret-add --label mine pass=${PASSWORD}`);
      await run(owner, `secret-grant -r $R ${uri}`, `relation-set -r $R --app uri=${uri}`);
      await sync();
      const changed = await beginWithTools(reader.model, reader.unit);
      expect(await changed.tool('relation-get --app uri')).toBe(uri);
      expect(await changed.tool(`secret-get ${uri} pass --label theirs`)).toBe(PASSWORD);
      expect(await changed.tool(`secret-remove ${uri}`)).toContain('not found');
      await changed.succeed();
      expect((await reader.model.call('listSecrets')).items).toEqual([]);
      for (const { context } of [near, from]) {
        const table = JSON.stringify(context.store.records());
        expect(table).not.toMatch(new RegExp(`${PASSWORD}|${btoa(PASSWORD)}`));
      }

      await run(owner, `secret-set ${uri} pass=second`);
      await sync();
      expect(await secretHooks(reader.model)).toEqual([`${reader.unit} secret-changed theirs`]);
      expect(await secretHooks(owner.model)).toEqual([]);
      expect(await run(reader, 'secret-get --label theirs')).toBe(`pass: ${PASSWORD}`);
      expect(await run(reader, 'secret-get --label theirs --refresh')).toBe('pass: second');
      await sync();
      expect(await secretHooks(owner.model)).toEqual([`${owner.unit} secret-remove mine 1`]);

      const other = await inHook(
        owner.model,
        owner.unit,
        async ({ hook }) => hook.relations[0].remoteApplication,
      );
      await run(owner, `secret-revoke -r $R ${uri}`, `secret-grant -r $R --unit ${other}/5 ${uri}`);
      await sync();
      expect(await run(reader, `secret-get ${uri}`)).toContain('permission denied');
      await run(owner, `secret-grant -r $R --unit ${other}/0 ${uri}`);
      await sync();
      expect(await run(reader, `secret-get ${uri}`)).toBe('pass: second');
      await run(owner, owner === pg ? `secret-revoke -r $R ${uri}` : `secret-remove ${uri}`);
      await sync();
      expect(await run(reader, `secret-get ${uri}`)).toContain('not found');
      expect([...(await copiesOn(near)), ...(await copiesOn(from))]).toEqual([]);
      if (owner === pg) await run(owner, `secret-remove ${uri}`);
    },
  );

  test('crosses among more than one exchange holds, and stays readable while the other side is down', async () => {
    const count = 2 * SECRETS_PER_EXCHANGE + 1;
    await inHook(pg.model, pg.unit, async ({ tool, hook }) => {
      for (let index = 0; index < count; index++) {
        uri = await tool(`secret-add pass=number${index}`);
        await tool(`secret-grant -r ${hook.relations[0].id} ${uri}`);
      }
    });
    await sync();
    expect(await copiesOn(near)).toHaveLength(count);
    planes.far.faults.beforeRequest = () => ({ statusCode: 502, body: 'Bad Gateway' });
    expect(await run(web, `secret-get ${uri} pass`)).toBe(`number${count - 1}`);
    planes.far.faults.beforeRequest = undefined;
  });

  test('goes from the other side with the relation, by force too', async () => {
    await web.model.remove('saas', 'db', NOW);
    await until(async () => {
      await sync();
      await Promise.all([pg.model.runHooks(), web.model.runHooks()]);
      expect(await copiesOn(near)).toEqual([]);
    });
    // Force may not have told the offering side, which then ends the relation itself.
    await pg.model.remove('offer', 'pg', NOW);
    await until(async () => {
      await pg.model.runHooks();
      expect((await pg.model.call('listSecrets')).items.flatMap(({ grants }) => grants)).toEqual([]);
    });
    for (const { engines, context } of [near, from])
      await until(async () =>
        expect(await strayRecords(engines.directory, context.store.records())).toEqual([]),
      );
  });
});

import { randomUUID } from 'node:crypto';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { afterAll, describe, expect, test } from 'vitest';
import { DynamoStore } from '../../../shared/aws/dynamo-store.ts';
import { tableClient } from '../../../shared/aws/table-client.ts';
import { transact } from '../../../shared/controller/change.ts';
import { Collection, encode } from '../../../shared/store/collection.ts';
import { readOne } from '../../../shared/store/reading.ts';
import { startEngines } from '../../support/engines.ts';
import { MemoryStore } from '../../support/memory-store.ts';
import { storeContract } from './contract.ts';

describe('the store in memory', () => storeContract(() => new MemoryStore()));

describe('the store on the local host', () => {
  let engines, store;
  afterAll(() => engines.stop());

  storeContract(async () => {
    engines = await startEngines();
    store = new DynamoStore(tableClient(engines.clientConfig), engines.environment.WISP_TABLE);
    return store;
  });

  test("sends and reads the same JSON as the SDK's own protocol", async () => {
    const collection = new Collection(randomUUID());
    const [one, two] = ['é "1"', '𝄞\\2'].map((id) => collection.key(id));
    const put = (key, expect) => ({ action: 'put', key, item: encode(key, '\u2028\0\ud800', 'v'), expect });
    async function converse(client) {
      const sent = [];
      const record = (next) => async (args) => {
        const { ClientRequestToken, ...body } = await new Response(args.request.body).json();
        sent.push([args.request.headers['x-amz-target'], body, ClientRequestToken?.length]);
        return next(args);
      };
      client.middlewareStack.add(record, { step: 'finalizeRequest' });
      const table = new DynamoStore(client, engines.environment.WISP_TABLE);
      const results = [
        await table.write([put(one, 'absent'), put(two, 'anything')]),
        await table.write([put(one, { version: 'v' })]),
        await table
          .write([put(one, 'absent'), put(two, 'present')])
          .catch(({ cause }) => cause.CancellationReasons),
        await table.get([one]),
        new Set(await table.get([one, two])),
        await table.query({ ...collection.range(), limit: 1, after: two.sk, descending: true }),
        await table.write([{ action: 'delete', key: one, expect: 'present' }]),
        await table.erase([two]),
      ];
      return { sent, results };
    }
    const ours = await converse(tableClient(engines.clientConfig));
    expect(ours).toEqual(await converse(new DynamoDBClient(engines.clientConfig)));
    expect(ours.sent).toHaveLength(8);
  });

  test('loses no update among the conflicts that AWS adds', async () => {
    const key = new Collection(randomUUID()).key('counter');
    const context = { store, now: Date.now, newId: randomUUID };
    let asked = 0;
    engines.faults.conflict = () => ++asked % 4 === 0;
    const add = () =>
      transact(context, async (change) => change.put(key, ((await change.get(key)) ?? 0) + 1));
    await Promise.all(Array.from({ length: 6 }, add));
    delete engines.faults.conflict;
    expect(await readOne(store, key)).toBe(6);
    expect(asked).toBeGreaterThan(6);
  });
});

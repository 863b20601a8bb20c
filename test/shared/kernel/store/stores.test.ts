import { randomUUID } from 'node:crypto';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { afterAll, describe, expect, test } from 'vitest';
import { DynamoStore } from '../../../../shared/aws/dynamo-store.ts';
import { transact } from '../../../../shared/kernel/change.ts';
import { Collection } from '../../../../shared/kernel/store/collection.ts';
import { readOne } from '../../../../shared/kernel/store/reading.ts';
import { startEngines } from '../../../support/engines.ts';
import { MemoryStore } from '../../../support/memory-store.ts';
import { storeContract } from './contract.ts';

describe('the store in memory', () => storeContract(() => new MemoryStore()));

describe('the store on the local host', () => {
  let engines, store;
  afterAll(() => engines.stop());

  storeContract(async () => {
    engines = await startEngines();
    store = new DynamoStore(new DynamoDBClient(engines.clientConfig), engines.environment.WISP_TABLE);
    return store;
  });

  test('loses no update among the conflicts that AWS adds', async () => {
    const key = new Collection(randomUUID()).key('counter');
    const context = { store, now: Date.now, newId: randomUUID, afterCommit: async () => {} };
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

import { DynamoDB, type TransactWriteItem } from '@aws-sdk/client-dynamodb';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { type Engines, startEngines } from '../../../support/engines.ts';

let engines: Engines;
let client: DynamoDB;
let TableName: string;

beforeAll(async () => {
  engines = await startEngines();
  client = new DynamoDB({ ...engines.clientConfig, maxAttempts: 1 });
  TableName = engines.environment.WISP_TABLE;
});
afterEach(() => Object.assign(engines.faults, { conflict: undefined, duringQuery: undefined }));
afterAll(() => engines.stop());

const key = (pk: string, sk = '-') => ({ pk: { S: pk }, sk: { S: sk } });
const item = (pk: string, sk: string, value: string) => ({ ...key(pk, sk), v: { S: value } });
const put = (pk: string, sk: string, value = '', more = {}) => ({
  Put: { TableName, Item: item(pk, sk, value), ...more },
});
const transact = (...TransactItems: TransactWriteItem[]) => client.transactWriteItems({ TransactItems });
const query = (pk: string, more = {}) =>
  client.query({
    TableName,
    ConsistentRead: true,
    KeyConditionExpression: 'pk = :pk',
    ExpressionAttributeValues: { ':pk': { S: pk } },
    ...more,
  });
const values = async (pk: string) => (await query(pk)).Items?.map(({ v }) => v.S);
const isNew = { ConditionExpression: 'attribute_not_exists(pk)' };
const times = <T>(length: number, make: (index: number) => T) =>
  Array.from({ length }, (_, index) => make(index));

describe('a transaction', () => {
  it('puts, deletes and checks together', async () => {
    await transact(put('all', 'a', 'old'), put('all', 'b', 'kept'));
    await transact(
      { Delete: { TableName, Key: key('all', 'a') } },
      { ConditionCheck: { TableName, Key: key('all', 'b'), ConditionExpression: 'attribute_exists(pk)' } },
      put('all', 'c', 'new'),
    );
    expect(await values('all')).toEqual(['kept', 'new']);
  });

  it('writes nothing when a condition fails, and gives a reason for each member', async () => {
    await transact(put('none', 'a', 'first'), put('none', 'b', 'first'));
    const error = await transact(
      put('none', 'c'),
      put('none', 'a', 'second', isNew),
      put('none', 'b', 'second', { ...isNew, ReturnValuesOnConditionCheckFailure: 'ALL_OLD' }),
    ).catch((thrown) => thrown);
    const failed = { Code: 'ConditionalCheckFailed', Message: 'The conditional request failed' };
    expect(error.name).toBe('TransactionCanceledException');
    expect(error.CancellationReasons).toEqual([
      { Code: 'None' },
      failed,
      { ...failed, Item: item('none', 'b', 'first') },
    ]);
    expect(await values('none')).toEqual(['first', 'first']);
  });

  it('has one winner among racing transactions and plain writes', async () => {
    const outcomes = await Promise.allSettled(
      times(40, (n) =>
        n % 2
          ? client.putItem(put('race', 'a', `${n}`, isNew).Put)
          : transact(put('race', 'a', `${n}`, isNew), put('race', `b${n}`, `${n}`)),
      ),
    );
    const winners = outcomes.flatMap(({ status }, n) => (status === 'fulfilled' ? [`${n}`] : []));
    expect(winners).toHaveLength(1);
    expect(new Set(await values('race'))).toEqual(new Set(winners));
  });

  it('is never seen half done by a query', async () => {
    const write = (round: number) => transact(...times(20, (n) => put('whole', `${n}`, `${round}`)));
    await write(0);
    const seen = await Promise.all(
      times(30, async (round) => (await Promise.all([write(round), values('whole')]))[1]),
    );
    expect(seen.map((read) => new Set(read).size)).toEqual(times(30, () => 1));
  });

  it.each([
    ['over 100 members', () => times(101, (n) => put('bad', `${n}`)), /between 1 and 100/],
    ['two members on one item', () => [put('bad', 'a'), put('bad', 'a')], /multiple operations on one item/],
    ['over 4 MB', () => times(11, (n) => put('bad', `${n}`, 'x'.repeat(390_000))), /4 MB/],
    [
      'an item over 400 KB in UTF-8',
      () => [put('bad', 'a'), put('bad', 'b', 'é'.repeat(210_000))],
      /Item size/,
    ],
    ['an empty key', () => [put('bad', 'a'), put('bad', '')], /empty string/],
    [
      'a reserved word',
      () => [put('bad', 'a', '', { ConditionExpression: 'attribute_exists(name)' })],
      /reserved/,
    ],
  ])('is refused whole with %s', async (_, members, message) => {
    await expect(transact(...members())).rejects.toMatchObject({
      name: 'ValidationException',
      message: expect.stringMatching(message),
    });
    expect(await values('bad')).toEqual([]);
  });
});

describe('the table', () => {
  it('returns the old item of a plain write when asked', async () => {
    await client.putItem(put('old', 'a', 'first').Put);
    const refused = client.putItem(
      put('old', 'a', '', { ...isNew, ReturnValuesOnConditionCheckFailure: 'ALL_OLD' }).Put,
    );
    await expect(refused).rejects.toMatchObject({
      name: 'ConditionalCheckFailedException',
      Item: item('old', 'a', 'first'),
    });
    const { Attributes } = await client.deleteItem({
      TableName,
      Key: key('old', 'a'),
      ReturnValues: 'ALL_OLD',
    });
    expect(Attributes).toEqual(item('old', 'a', 'first'));
    expect((await client.getItem({ TableName, Key: key('old', 'a') })).Item).toBeUndefined();
  });

  it('writes and reads in batches, within their limits', async () => {
    const write = (count: number) =>
      client.batchWriteItem({
        RequestItems: {
          [TableName]: times(count, (n) => ({ PutRequest: { Item: item('batch', `${n}`, '') } })),
        },
      });
    await expect(write(26)).rejects.toMatchObject({ name: 'ValidationException' });
    await write(25);
    const { Responses } = await client.batchGetItem({
      RequestItems: { [TableName]: { Keys: times(30, (n) => key('batch', `${n}`)) } },
    });
    expect(Responses?.[TableName]).toHaveLength(25);
  });

  it('pages a query at 1 MB and loses nothing between pages', async () => {
    const keys = times(600, (n) => `${1000 + n}`);
    for (let from = 0; from < keys.length; from += 100) {
      await transact(...keys.slice(from, from + 100).map((sk) => put('pages', sk, 'x'.repeat(4000))));
    }
    const pages = [await query('pages')];
    for (let last = pages[0].LastEvaluatedKey; last; last = pages.at(-1)?.LastEvaluatedKey) {
      pages.push(await query('pages', { ExclusiveStartKey: last }));
    }
    expect(pages).toHaveLength(3);
    expect(pages.flatMap(({ Items = [] }) => Items.map(({ sk }) => sk.S))).toEqual(keys);
  });

  it('knows only the tables of the template', async () => {
    await expect(client.getItem({ TableName: 'other', Key: key('a') })).rejects.toMatchObject({
      name: 'ResourceNotFoundException',
    });
  });
});

describe('the switches for what the lock hides', () => {
  it('fail a write as a conflict', async () => {
    engines.faults.conflict = () => true;
    await expect(transact(put('conflict', 'a'), put('conflict', 'b'))).rejects.toMatchObject({
      CancellationReasons: [{ Code: 'TransactionConflict' }, { Code: 'None' }],
    });
    await expect(client.putItem(put('conflict', 'a').Put)).rejects.toMatchObject({
      name: 'TransactionConflictException',
    });
    expect(await values('conflict')).toEqual([]);
  });

  it('let a query straddle a transaction', async () => {
    const write = (value: string) => transact(...times(4, (n) => put('straddle', `${n}`, value)));
    await write('before');
    engines.faults.duringQuery = () => write('after');
    expect(await values('straddle')).toEqual(['before', 'before', 'after', 'after']);
  });
});

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type AttributeValue,
  BatchGetItemCommand,
  BatchWriteItemCommand,
  DeleteItemCommand,
  type DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  TransactionCanceledException,
  type TransactWriteItem,
  TransactWriteItemsCommand,
  type WriteRequest,
} from '@aws-sdk/client-dynamodb';
import pMap from 'p-map';
import { WispError } from '../contract/errors.ts';
import { chunks } from '../contract/lists.ts';
import { errorName } from '../kernel/sdk-errors.ts';
import {
  ConflictError,
  type Expectation,
  type Item,
  type ItemKey,
  type ItemPage,
  type ItemQuery,
  keyText,
  MAX_WRITES,
  type Store,
  type Write,
} from '../kernel/store/store.ts';
import { throttlingAsBusy } from './errors.ts';

type Attributes = Record<string, AttributeValue>;

const MAX_GETS = 100;
const MAX_ERASES = 25;
const MAX_ITEM_BYTES = 400 * 1024 - 512;
const MAX_TRANSACTION_BYTES = 4_000_000;
const PARALLEL_BATCHES = 8;
const BATCH_ROUNDS = 7;

const CONFLICT_ERRORS = ['ConditionalCheckFailedException', 'TransactionConflictException'];
/** The SDK never retries a cancelled transaction. For these reasons, trying again can succeed. */
const RETRYABLE_REASONS = [
  'ConditionalCheckFailed',
  'TransactionConflict',
  'ThrottlingError',
  'ProvisionedThroughputExceeded',
];

export class DynamoStore implements Store {
  readonly #client: DynamoDBClient;
  readonly #table: string;

  constructor(client: DynamoDBClient, table: string) {
    this.#client = client;
    this.#table = table;
  }

  async get(keys: ItemKey[]): Promise<Item[]> {
    // BatchGetItem refuses a key that is given twice.
    const distinct = [...new Map(keys.map((key) => [keyText(key), key])).values()];
    const reading = pMap(chunks(distinct.map(toKey), MAX_GETS), (batch) => this.#getBatch(batch), {
      concurrency: PARALLEL_BATCHES,
    });
    return (await throttlingAsBusy(reading)).flat().map(toItem);
  }

  async query({ pk, prefix, after, limit, descending }: ItemQuery): Promise<ItemPage> {
    const command = new QueryCommand({
      TableName: this.#table,
      ConsistentRead: true,
      KeyConditionExpression: prefix ? 'pk = :pk AND begins_with(sk, :prefix)' : 'pk = :pk',
      ExpressionAttributeValues: { ':pk': { S: pk }, ...(prefix && { ':prefix': { S: prefix } }) },
      ExclusiveStartKey: after === undefined ? undefined : toKey({ pk, sk: after }),
      Limit: limit,
      ScanIndexForward: !descending,
    });
    const page = await throttlingAsBusy(this.#client.send(command));
    return { items: (page.Items ?? []).map(toItem), next: page.LastEvaluatedKey?.sk?.S };
  }

  async write(writes: Write[]): Promise<void> {
    refuseOversize(writes);
    try {
      await throttlingAsBusy(this.#send(writes.map((write) => this.#toAction(write))));
    } catch (error) {
      throw isConflict(error) ? new ConflictError(undefined, { cause: error }) : error;
    }
  }

  async erase(keys: ItemKey[]): Promise<void> {
    const requests = keys.map((key): WriteRequest => ({ DeleteRequest: { Key: toKey(key) } }));
    const eraseBatch = (batch: WriteRequest[]): Promise<void> =>
      untilProcessed(batch, async (rest) => {
        const reply = await this.#client.send(
          new BatchWriteItemCommand({ RequestItems: { [this.#table]: rest } }),
        );
        return reply.UnprocessedItems?.[this.#table] ?? [];
      });
    await throttlingAsBusy(pMap(chunks(requests, MAX_ERASES), eraseBatch, { concurrency: PARALLEL_BATCHES }));
  }

  async #getBatch(keys: Attributes[]): Promise<Attributes[]> {
    if (keys.length === 1) {
      const command = new GetItemCommand({ TableName: this.#table, Key: keys[0], ConsistentRead: true });
      const { Item } = await this.#client.send(command);
      return Item ? [Item] : [];
    }
    const found: Attributes[] = [];
    await untilProcessed(keys, async (rest) => {
      const reply = await this.#client.send(
        new BatchGetItemCommand({ RequestItems: { [this.#table]: { Keys: rest, ConsistentRead: true } } }),
      );
      found.push(...(reply.Responses?.[this.#table] ?? []));
      return reply.UnprocessedKeys?.[this.#table]?.Keys ?? [];
    });
    return found;
  }

  /** A lone write needs no transaction, and costs half as much without one. */
  #send(actions: TransactWriteItem[]): Promise<unknown> {
    const lone = actions.length === 1 ? actions[0] : undefined;
    if (lone?.Put) return this.#client.send(new PutItemCommand(lone.Put));
    if (lone?.Delete) return this.#client.send(new DeleteItemCommand(lone.Delete));
    // With the token, the SDK's retry after a lost reply is not taken for a conflict.
    return this.#client.send(
      new TransactWriteItemsCommand({ TransactItems: actions, ClientRequestToken: randomUUID() }),
    );
  }

  #toAction(write: Write): TransactWriteItem {
    const common = { TableName: this.#table, ...toCondition(write.expect) };
    switch (write.action) {
      case 'put':
        return { Put: { ...common, Item: toAttributes(write.item) } };
      case 'delete':
        return { Delete: { ...common, Key: toKey(write.key) } };
      case 'check':
        return { ConditionCheck: { ...common, Key: toKey(write.key) } };
    }
  }
}

/** DynamoDB may do part of a batch and hand back the rest. Only a round that did nothing counts against it. */
async function untilProcessed<Request>(
  requests: Request[],
  send: (requests: Request[]) => Promise<Request[]>,
): Promise<void> {
  let rest = requests;
  for (let idleRounds = 0; idleRounds < BATCH_ROUNDS; ) {
    const unprocessed = await send(rest);
    if (unprocessed.length === 0) return;
    if (unprocessed.length === rest.length) idleRounds++;
    rest = unprocessed;
    await sleep(Math.random() * 20 * 2 ** idleRounds);
  }
  throw new WispError('busy', 'the table is throttling requests', 'Try again shortly.');
}

export function refuseOversize(writes: Write[]): void {
  const sizes = writes.map((write) => (write.action === 'put' ? Buffer.byteLength(write.item.json) : 0));
  const total = sizes.reduce((sum, size) => sum + size, 0);
  if (writes.length > MAX_WRITES || total > MAX_TRANSACTION_BYTES || Math.max(...sizes) > MAX_ITEM_BYTES) {
    throw new WispError(
      'too-large',
      'the change is too large to be stored at once',
      'Make it in smaller steps.',
    );
  }
}

function isConflict(error: unknown): boolean {
  if (!(error instanceof TransactionCanceledException)) return CONFLICT_ERRORS.includes(errorName(error));
  const reasons = (error.CancellationReasons ?? []).filter(({ Code }) => Code !== 'None');
  return reasons.length > 0 && reasons.every(({ Code = '' }) => RETRYABLE_REASONS.includes(Code));
}

interface Condition {
  ConditionExpression: string | undefined;
  ExpressionAttributeValues?: Attributes;
}

function toCondition(expect: Expectation): Condition {
  if (expect === 'anything') return { ConditionExpression: undefined };
  if (expect === 'absent') return { ConditionExpression: 'attribute_not_exists(pk)' };
  if (expect === 'present') return { ConditionExpression: 'attribute_exists(pk)' };
  return {
    ConditionExpression: 'version = :version',
    ExpressionAttributeValues: { ':version': { S: expect.version } },
  };
}

function toKey({ pk, sk }: ItemKey): Attributes {
  return { pk: { S: pk }, sk: { S: sk } };
}

function toAttributes(item: Item): Attributes {
  return {
    ...toKey(item),
    format: { N: String(item.format) },
    version: { S: item.version },
    json: { S: item.json },
  };
}

function toItem({ pk, sk, format, version, json }: Attributes): Item {
  if (!pk?.S || !sk?.S || !format?.N || !version?.S || !json?.S) {
    throw new Error(`cannot read ${pk?.S} ${sk?.S}: Wisp did not write this item`);
  }
  return { pk: pk.S, sk: sk.S, format: Number(format.N), version: version.S, json: json.S };
}

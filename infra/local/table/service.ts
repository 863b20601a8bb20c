import type {
  BatchGetItemInput,
  BatchWriteItemInput,
  DeleteItemInput,
  GetItemInput,
  PutItemInput,
  QueryInput,
  QueryOutput,
  TransactWriteItem,
  TransactWriteItemsInput,
} from '@aws-sdk/client-dynamodb';
import { type Needs, type Service, ServiceError } from '../service.ts';
import { getBatch, parseWrites } from './batch.ts';
import { run } from './engine.ts';
import type { Storage } from './storage.ts';
import {
  CONDITION_FAILED,
  CONFLICT,
  cancelled,
  commit,
  parseMember,
  parseTransaction,
} from './transaction.ts';

/** What DynamoDB does under contention, and waiting for earlier writes hides here. Tests set these. */
export interface TableFaults {
  /** Asked before each put, delete and transaction. True fails it as if it had met another transaction. */
  conflict?: (members: TransactWriteItem[]) => boolean;
  /** Awaited between the two halves of each query, so that what it writes is seen by the second only. */
  duringQuery?: (input: QueryInput) => unknown;
}

export function tableService(storage: Storage, faults: TableFaults): Service {
  function declare(needs: Needs, operation: string, tables: (string | undefined)[]): void {
    for (const name of tables) needs(`dynamodb:${operation}`, storage.table(name).arn);
  }

  async function writeOne(
    request: TransactWriteItem,
    input: PutItemInput | DeleteItemInput,
    needs: Needs,
  ): Promise<object> {
    const member = parseMember(storage, request, needs);
    if (faults.conflict?.([request])) throw new ServiceError('TransactionConflictException', CONFLICT);
    return storage.whenSettled([member], async () => {
      const old = input.ReturnValues === 'ALL_OLD' ? member.table.items.read.getSync(member.key) : undefined;
      const [refusal] = (await commit(storage, [member])) ?? [];
      if (!refusal) return { Attributes: old };
      throw new ServiceError('ConditionalCheckFailedException', CONDITION_FAILED, 400, {
        Item: refusal.Item,
      });
    });
  }

  return {
    GetItem(input: GetItemInput, needs: Needs): Promise<object> {
      declare(needs, 'GetItem', [input.TableName]);
      return run(storage, 'GetItem', input);
    },
    async BatchGetItem(input: BatchGetItemInput, needs: Needs): Promise<object> {
      declare(needs, 'BatchGetItem', Object.keys(input.RequestItems ?? {}));
      return getBatch(storage, input);
    },
    Query(input: QueryInput, needs: Needs): Promise<object> {
      declare(needs, 'Query', [input.TableName]);
      return faults.duringQuery
        ? queryInHalves(storage, input, faults.duringQuery)
        : run(storage, 'Query', input);
    },
    PutItem: (input: PutItemInput, needs: Needs) => writeOne({ Put: input }, input, needs),
    DeleteItem: (input: DeleteItemInput, needs: Needs) => writeOne({ Delete: input }, input, needs),
    async BatchWriteItem(input: BatchWriteItemInput, needs: Needs): Promise<object> {
      declare(needs, 'BatchWriteItem', Object.keys(input.RequestItems ?? {}));
      const writes = parseWrites(storage, input);
      await storage.writeAtomically(writes);
      return { UnprocessedItems: {} };
    },
    async TransactWriteItems({ TransactItems = [] }: TransactWriteItemsInput, needs: Needs): Promise<object> {
      const members = parseTransaction(storage, TransactItems, needs);
      if (faults.conflict?.(TransactItems)) {
        const others = members.slice(1).map(() => ({ Code: 'None' }));
        throw cancelled([{ Code: 'TransactionConflict', Message: CONFLICT }, ...others]);
      }
      const reasons = await storage.whenSettled(members, () => commit(storage, members));
      if (reasons) throw cancelled(reasons);
      return {};
    },
  };
}

async function queryInHalves(
  storage: Storage,
  input: QueryInput,
  between: (input: QueryInput) => unknown,
): Promise<QueryOutput> {
  const query = (changes: Partial<QueryInput>): Promise<QueryOutput> =>
    run(storage, 'Query', { ...input, ...changes });
  const whole = await query({});
  const half = Math.floor((whole.ScannedCount ?? 0) / 2);
  const first = half > 0 ? await query({ Limit: half }) : whole;
  await between(input);
  if (half === 0 || !first.LastEvaluatedKey) return first;
  const second = await query({
    ExclusiveStartKey: first.LastEvaluatedKey,
    Limit: input.Limit && input.Limit - half,
  });
  return {
    Items: first.Items?.concat(second.Items ?? []),
    Count: (first.Count ?? 0) + (second.Count ?? 0),
    ScannedCount: half + (second.ScannedCount ?? 0),
    LastEvaluatedKey: second.LastEvaluatedKey,
  };
}

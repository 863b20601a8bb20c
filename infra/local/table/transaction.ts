import type { CancellationReason, TransactWriteItem } from '@aws-sdk/client-dynamodb';
import { type Needs, ServiceError, Unsupported } from '../service.ts';
import { type Condition, conditionOf } from './conditions.ts';
import { parse } from './engine.ts';
import type { Storage } from './storage.ts';
import { areDistinct, invalid, type Target, targetOf } from './target.ts';

const MAX_MEMBERS = 100;
const MAX_BYTES = 4 * 1024 * 1024;

export const CONDITION_FAILED = 'The conditional request failed';
export const CONFLICT = 'Transaction is ongoing for the item';

/** One validated write or check. */
export interface Member extends Target {
  action: 'PutItem' | 'DeleteItem' | 'ConditionCheckItem';
  holds: Condition;
  wantsItemOnFailure: boolean;
}

export function parseMember(storage: Storage, member: TransactWriteItem, needs: Needs): Member {
  if (member.Update) throw new Unsupported('Update in a transaction');
  const [request, ...others] = [member.Put, member.Delete, member.ConditionCheck].filter(Boolean);
  if (!request || others.length > 0) {
    throw invalid('TransactItems can only contain one of Check, Put, Update or Delete');
  }
  if (member.ConditionCheck && !request.ConditionExpression) {
    throw invalid('A ConditionCheck must have a ConditionExpression');
  }
  const action = member.Put ? 'PutItem' : member.Delete ? 'DeleteItem' : 'ConditionCheckItem';
  const table = storage.table(request.TableName);
  needs(`dynamodb:${action}`, table.arn);
  // A check has the shape of a delete.
  const holds = conditionOf(request, () => parse(storage, member.Put ? 'PutItem' : 'DeleteItem', request));
  const target = targetOf(table, member.Put?.Item, (member.Delete ?? member.ConditionCheck)?.Key);
  const wantsItemOnFailure = request.ReturnValuesOnConditionCheckFailure === 'ALL_OLD';
  return Object.assign(target, { action, holds, wantsItemOnFailure } as const);
}

export function parseTransaction(storage: Storage, items: TransactWriteItem[], needs: Needs): Member[] {
  if (items.length === 0 || items.length > MAX_MEMBERS) {
    throw invalid(`TransactItems must have between 1 and ${MAX_MEMBERS} members, not ${items.length}`);
  }
  const members = items.map((item) => parseMember(storage, item, needs));
  if (!areDistinct(members)) {
    throw invalid('Transaction request cannot include multiple operations on one item');
  }
  if (members.reduce((sum, { bytes }) => sum + bytes, 0) > MAX_BYTES) {
    throw invalid('Transaction request cannot be larger than 4 MB');
  }
  return members;
}

/** Writes all the members, or returns a reason for each of them. Call it from `Storage.whenSettled`. */
export async function commit(storage: Storage, members: Member[]): Promise<CancellationReason[] | undefined> {
  const reasons = members.map(judge);
  if (reasons.some(({ Code }) => Code !== 'None')) return reasons;
  await storage.writeAtomically(members.filter(({ action }) => action !== 'ConditionCheckItem'));
  return undefined;
}

function judge(member: Member): CancellationReason {
  const existing = member.table.items.read.getSync(member.key);
  if (member.holds(existing)) return { Code: 'None' };
  const Item = member.wantsItemOnFailure ? existing : undefined;
  return { Code: 'ConditionalCheckFailed', Message: CONDITION_FAILED, Item };
}

export function cancelled(reasons: CancellationReason[]): ServiceError {
  const codes = reasons.map(({ Code }) => Code).join(', ');
  return new ServiceError(
    'TransactionCanceledException',
    `Transaction cancelled, please refer cancellation reasons for specific reasons [${codes}]`,
    400,
    { CancellationReasons: reasons },
  );
}

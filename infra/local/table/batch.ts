// dynalite does a batch as so many single operations, each with its own trip to the database.

import type { BatchGetItemInput, BatchGetItemOutput, BatchWriteItemInput } from '@aws-sdk/client-dynamodb';
import db from 'dynalite/db/index.js';
import { Unsupported } from '../service.ts';
import { parse } from './engine.ts';
import type { Item, Storage } from './storage.ts';
import { areDistinct, invalid, type Target, targetOf } from './target.ts';

/** DynamoDB may hand back the rest of a batch for many reasons. This one is dynalite's. */
const REPLY_BYTES = 1400 * 1024;

export function parseWrites(storage: Storage, input: BatchWriteItemInput): Target[] {
  parse(storage, 'BatchWriteItem', input);
  const targets = Object.entries(input.RequestItems ?? {}).flatMap(([name, requests]) =>
    requests.map((each) => targetOf(storage.table(name), each.PutRequest?.Item, each.DeleteRequest?.Key)),
  );
  if (!areDistinct(targets)) throw invalid('Provided list of item keys contains duplicates');
  return targets;
}

export function getBatch(storage: Storage, input: BatchGetItemInput): BatchGetItemOutput {
  parse(storage, 'BatchGetItem', input);
  const output = { Responses: {}, UnprocessedKeys: {} };
  let bytes = 0;
  for (const [name, request] of Object.entries(input.RequestItems ?? {})) {
    if (request.ProjectionExpression || request.AttributesToGet)
      throw new Unsupported('a projection in a batch');
    const table = storage.table(name);
    const [found, rest]: [Item[], Item[]] = [[], []];
    // Backwards, so that no caller comes to rely on their order.
    for (const key of (request.Keys ?? []).toReversed()) {
      const item = table.items.read.getSync(targetOf(table, undefined, key).key);
      if (!item) continue;
      bytes += db.itemSize(item);
      if (bytes <= REPLY_BYTES) found.push(item);
      else rest.push(key);
    }
    Object.assign(output.Responses, { [name]: found });
    if (rest.length > 0) Object.assign(output.UnprocessedKeys, { [name]: { ...request, Keys: rest } });
  }
  return output;
}

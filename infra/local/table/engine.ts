// dynalite's validation, expressions and operations, without its HTTP server.

import { promisify } from 'node:util';
import getItem from 'dynalite/actions/getItem.js';
import query from 'dynalite/actions/query.js';
import batchGetItemRules from 'dynalite/validations/batchGetItem.js';
import batchWriteItemRules from 'dynalite/validations/batchWriteItem.js';
import deleteItemRules from 'dynalite/validations/deleteItem.js';
import getItemRules from 'dynalite/validations/getItem.js';
import validations from 'dynalite/validations/index.js';
import putItemRules from 'dynalite/validations/putItem.js';
import queryRules from 'dynalite/validations/query.js';
import { ServiceError } from '../service.ts';
import type { Storage } from './storage.ts';

const RULES = {
  BatchGetItem: batchGetItemRules,
  BatchWriteItem: batchWriteItemRules,
  DeleteItem: deleteItemRules,
  GetItem: getItemRules,
  PutItem: putItemRules,
  Query: queryRules,
};

/** Writes and batches are only validated by dynalite. */
const OPERATIONS = {
  GetItem: promisify(getItem),
  Query: promisify(query),
};

export type EngineOperation = keyof typeof OPERATIONS;

/** Returns a copy of the input that also holds its parsed expressions. */
export function parse(storage: Storage, operation: keyof typeof RULES, input: object): object {
  const { types, custom } = RULES[operation];
  try {
    const parsed = validations.checkTypes({ ...input }, types);
    validations.checkValidations(parsed, types, custom, storage);
    return parsed;
  } catch (error) {
    throw translate(error);
  }
}

export async function run<Output>(
  storage: Storage,
  operation: EngineOperation,
  input: object,
): Promise<Output> {
  try {
    return (await OPERATIONS[operation](storage, parse(storage, operation, input))) as Output;
  } catch (error) {
    throw translate(error);
  }
}

export function translate(error: unknown): unknown {
  const { body } = error as { body?: { __type: string; message?: string; Message?: string } };
  if (!body) return error;
  return new ServiceError(body.__type.replace(/.*#/, ''), body.message ?? body.Message ?? '');
}

// Validating the same few kinds of write, member by member, was most of a transaction's time.

import type { Delete, Put } from '@aws-sdk/client-dynamodb';
import db from 'dynalite/db/index.js';
import type { Item } from './storage.ts';

type Request = Partial<Put & Delete>;

/** The tree of its condition holds the very objects that are its values. */
type Parsed = Pick<Request, 'ExpressionAttributeValues'>;

export type Condition = (existing: Item | undefined) => boolean;

const KEPT = 100;
const known = new Map<string, Parsed>();

/** `parse` validates the request. It is skipped for one that differs from an earlier one only in plain values. */
export function conditionOf(request: Request, parse: () => Parsed): Condition {
  const { Item, Key, ExpressionAttributeValues: values, ...rest } = request;
  if (!isPlain(Item) || !isPlain(Key) || !Object.values(values ?? {}).every(isText)) {
    const parsed = parse();
    return (existing) => !db.checkConditional(parsed, existing);
  }
  const shape = JSON.stringify([rest, !Item, !Key, values && Object.keys(values)]);
  const parsed = known.get(shape) ?? parse();
  if (known.size < KEPT) known.set(shape, parsed);
  return (existing) => {
    for (const name in values) Object.assign(parsed.ExpressionAttributeValues?.[name] ?? {}, values[name]);
    return !db.checkConditional(parsed, existing);
  };
}

/** Text and small whole numbers are valid wherever they stand, but in a key, which the caller checks. */
function isPlain(item: Item | undefined): boolean {
  return Object.values(item ?? {}).every((value) => isText(value) || isWholeNumber(value));
}

function isText(value: Item[string]): boolean {
  return typeof value?.S === 'string' && Object.keys(value).length === 1;
}

function isWholeNumber(value: Item[string]): boolean {
  return (
    typeof value?.N === 'string' && /^(?:0|[1-9]\d{0,14})$/.test(value.N) && Object.keys(value).length === 1
  );
}

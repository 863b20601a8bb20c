import * as z from 'zod';
import { LIMITS } from '../../limits.ts';
import { endpointName } from '../../names.ts';
import { jsonBytes } from '../../text/exact-json.ts';
import { message, milliseconds } from './common.ts';
import { relationData } from './hook.ts';

// What two controllers say to each other. Neither trusts the other, so everything here is bounded.

export const CHECKS_PER_REQUEST = 100;
export const BAGS_PER_EXCHANGE = 40;
export const BYTES_PER_EXCHANGE = 1_500_000;

const opaque = z.string().max(200);
const version = z.int().positive();
/** The consumer's id for a relation. Each side has its own. */
export const relationKey = z.int().min(0);

/**
 * Whose relation data a bag is: a unit's number, or `application`. No name is sent, since each side has its own name
 * for the other's application.
 */
const bagOwner = z.string().regex(/^(?:application|0|[1-9][0-9]{0,8})$/);
const bagVersions = z
  .record(bagOwner, version)
  .refine((versions) => Object.keys(versions).length <= LIMITS.remoteUnits, 'too many units');
export type BagVersions = Record<string, number>;

export const sharedBags = z
  .array(
    z.object({
      owner: bagOwner,
      version,
      member: z.boolean(),
      data: relationData.refine(
        (data) => jsonBytes(data) <= LIMITS.bagBytes,
        'the relation data is too large',
      ),
    }),
  )
  .max(BAGS_PER_EXCHANGE);
export type SharedBag = z.infer<typeof sharedBags>[number];

export const check = z.object({
  model: z.uuid(),
  consumer: z.uuid(),
  /** Shows that the sender holds the consumer's token, for this request alone, without sending it. */
  proof: opaque,
});
export type Check = z.infer<typeof check>;

export const checkResult = z.discriminatedUnion('state', [
  z.object({
    /** `revoked`: its user may no longer consume the offer, so it can only leave. */
    state: z.enum(['active', 'revoked']),
    status: z.object({ current: z.string().regex(/^[a-z-]{1,30}$/), message }),
    relations: z
      .array(z.object({ key: relationKey, revision: opaque, suspended: message.optional() }))
      .max(LIMITS.relationsPerSaas),
  }),
  /** The controller has no such consumer: the offer, its model or the consumer has been removed. */
  z.object({ state: z.literal('terminated') }),
  z.object({ state: z.literal('refused'), message }),
]);
export type CheckResult = z.infer<typeof checkResult>;

export const challenge = z.strictObject({
  nonce: z.string().min(16).max(200),
  /** When the challenge was sent, in milliseconds since 1970. A check that is too old is refused. */
  time: z.int().default(0),
  checks: z.array(check).max(CHECKS_PER_REQUEST).default([]),
  /** How soon the sender expects to check again. */
  intervalMs: milliseconds.default(0),
});
export type Challenge = z.infer<typeof challenge>;

/**
 * The offering controller's signed answer to a challenge. It travels as the exact text that was signed, so that fields
 * can be added without breaking the signature.
 */
export const statement = z.object({
  nonce: opaque,
  uuid: z.uuid(),
  url: z.string().max(500),
  results: z.array(checkResult).max(CHECKS_PER_REQUEST),
});
export type Statement = z.infer<typeof statement>;

export const relationExchange = z.strictObject({
  key: relationKey,
  /** The offer's endpoint, and the consuming application's. */
  endpoint: endpointName,
  consumerEndpoint: endpointName,
  /**
   * The versions of the offering side's bags that the consumer has, and the consumer's bags that the offering side
   * lacks.
   */
  have: bagVersions,
  bags: sharedBags,
});
export type RelationExchange = z.infer<typeof relationExchange>;

export const exchangeReply = z.discriminatedUnion('state', [
  z.object({
    state: z.literal('open'),
    revision: opaque,
    have: bagVersions,
    bags: sharedBags,
    /** Whether the consumer lacks more bags than fit in this reply. */
    more: z.boolean(),
    /** Whether either side has granted secrets, which are then exchanged before these bags are stored. */
    secrets: z.boolean(),
  }),
  z.object({ state: z.literal('suspended') }),
  z.object({ state: z.literal('ended') }),
]);
export type ExchangeReply = z.infer<typeof exchangeReply>;

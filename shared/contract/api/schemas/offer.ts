import * as z from 'zod';
import { applicationName, controllerName, modelName, userName } from '../../names.ts';
import { charmEndpoint } from './charm.ts';
import { life, timestamp } from './common.ts';

/** Least first; each includes those before it. */
export const OFFER_ACCESS = ['read', 'consume', 'admin'] as const;
export const offerAccess = z.enum(OFFER_ACCESS);
export type OfferAccess = z.infer<typeof offerAccess>;

export const offerEndpoint = charmEndpoint.pick({ name: true, interface: true }).extend({
  role: z.enum(['provider', 'requirer']),
});
export type OfferEndpoint = z.infer<typeof offerEndpoint>;

/** All that a consumer keeps of an offer. */
export const offerSummary = z.object({
  uuid: z.uuid(),
  name: applicationName,
  model: modelName,
  modelUuid: z.uuid(),
  owner: userName,
  endpoints: z.array(offerEndpoint).min(1).max(100),
});
export type OfferSummary = z.infer<typeof offerSummary>;

/** How a consumer names itself to the offering side, which shows it and cannot check it. */
export const consumerLabel = z.object({
  controllerUuid: z.uuid(),
  controller: controllerName,
  model: modelName,
  /** What `relation-model-get` tells the offering side's charms. */
  modelUuid: z.uuid(),
  saas: applicationName,
});
export type ConsumerLabel = z.infer<typeof consumerLabel>;

export const offerConsumer = consumerLabel.omit({ modelUuid: true }).extend({
  id: z.string(),
  user: z.string(),
  lastHeard: timestamp.optional(),
  /** Whether the consumer has missed several polls. */
  stale: z.boolean(),
  relations: z.array(
    z.object({
      id: z.int(),
      endpoint: z.string(),
      /** What the offered application's hooks call the consumer. */
      remoteApplication: z.string(),
      status: z.string().describe('joined, suspended or broken.'),
      message: z.string().optional(),
    }),
  ),
});
export type OfferConsumer = z.infer<typeof offerConsumer>;

export const offerInfo = offerSummary.extend({
  /** `owner/model.name`. A client puts its own name for the controller in front. */
  url: z.string(),
  application: z.string(),
  charm: z.string(),
  life,
  /** The caller's own access. */
  access: offerAccess,
  /** Admins of the offer see every grant, and other users only their own. */
  users: z.record(z.string(), offerAccess),
  /** Only for admins of the offer, and for users who may read its model. */
  consumers: z.array(offerConsumer).optional(),
});
export type OfferInfo = z.infer<typeof offerInfo>;

export const PROBLEM_REASONS = [
  'unreachable',
  'timed-out',
  'bad-certificate',
  'different-controller',
  'bad-reply',
  'access-refused',
] as const;
export type ProblemReason = (typeof PROBLEM_REASONS)[number];

export const remoteController = z.object({
  uuid: z.string(),
  name: z.string(),
  url: z.string(),
  /** The SAAS that use this controller, in models that the caller may read. */
  consumers: z.array(z.object({ model: z.string(), modelUuid: z.string(), saas: z.string() })),
  lastPoll: timestamp.optional(),
  /** Present while polls fail. */
  lastError: z
    .object({
      reason: z.string().describe(`One of ${PROBLEM_REASONS.join(', ')}. More may be added.`),
      message: z.string(),
      since: timestamp,
    })
    .optional(),
  nextPoll: timestamp.optional(),
});
export type RemoteControllerInfo = z.infer<typeof remoteController>;

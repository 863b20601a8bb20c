import * as z from 'zod';
import type { Route } from '../route.ts';
import { empty } from '../schemas/common.ts';
import { challenge, exchangeReply, relationExchange, relationKey } from '../schemas/remote.ts';
import { secretNews } from '../schemas/secret-news.ts';

/** Called by a consuming controller. The offering controller never opens a connection. */
export const remoteRoutes = {
  proveIdentity: {
    method: 'POST',
    path: '/v1/identity',
    access: 'public',
    action: 'poll the controller',
    description:
      "Signs the nonce with the controller's UUID and its own URL (Ed25519), and answers each check that " +
      'proves its consumer. This is all of a quiet poll, and it carries no credential.',
    input: challenge,
    output: z.object({
      statement: z.string(),
      signature: z.base64url().max(200),
      publicKey: z.base64url().max(200),
    }),
  },
  exchangeRelation: {
    method: 'POST',
    path: '/v1/consumer/exchanges',
    access: 'consumer',
    action: 'exchange relation data',
    description:
      'Makes the relation if it is new. A bag is taken only if its version is newer, so repeats are harmless.',
    input: relationExchange,
    output: exchangeReply,
  },
  exchangeSecrets: {
    method: 'POST',
    path: '/v1/consumer/secret-exchanges',
    access: 'consumer',
    action: 'exchange secrets',
    description:
      'Carries the secrets that are granted over one relation, both ways. Repeats are harmless. ' +
      'There is no `news` once the relation is suspended or ending, and `more` asks for another exchange.',
    input: z.strictObject({ key: relationKey, news: secretNews }),
    output: z.object({ news: secretNews.optional(), more: z.boolean() }),
  },
  endRelation: {
    method: 'DELETE',
    path: '/v1/consumer/relations/{key}',
    access: 'consumer',
    action: 'end the relation',
    input: z.strictObject({ key: z.coerce.number().int().min(0) }),
    output: empty,
  },
  leaveOffer: {
    method: 'DELETE',
    path: '/v1/consumer',
    access: 'consumer',
    action: 'leave the offer',
    description: 'Ends all of its relations, and revokes the token.',
    input: z.strictObject({}),
    output: empty,
  },
} as const satisfies Record<string, Route>;

import { createHmac, createPublicKey, sign, verify } from 'node:crypto';
import type { Output } from '../../contract/api/routes/index.ts';
import {
  type Challenge,
  type CheckResult,
  type Statement,
  statement,
} from '../../contract/api/schemas/remote.ts';
import { parseJson } from '../../contract/text/json.ts';
import type { KeyedContext } from '../../kernel/context.ts';
import { controllerUuid } from '../../kernel/identity.ts';
import { identityKey } from '../../kernel/keys.ts';
import { Problem } from '../../records/entities/remote-problem.ts';

type Signed = Output<'proveIdentity'>;

export interface Addressee {
  uuid: string;
  url: string;
}

/**
 * Proves possession of a consumer's token without sending it. The proof is bound to one controller, address and time,
 * so an impostor that receives it cannot replay it elsewhere.
 */
export function proofOf(
  tokenHash: string,
  { uuid, url }: Addressee,
  { nonce, time }: Pick<Challenge, 'nonce' | 'time'>,
): string {
  return createHmac('sha256', tokenHash)
    .update(JSON.stringify([uuid, new URL(url).origin, nonce, time]))
    .digest('base64url');
}

/**
 * Signs the reply to a poll. The URL is the stack's own, never the request's,
 * so a relay at another address cannot reuse the reply.
 */
export async function signStatement(
  context: KeyedContext,
  nonce: string,
  results: CheckResult[],
): Promise<Signed> {
  const key = identityKey(await context.controllerKey());
  const text = JSON.stringify({ nonce, uuid: await controllerUuid(context), url: context.apiUrl, results });
  return {
    statement: text,
    signature: sign(null, Buffer.from(text), key).toString('base64url'),
    publicKey: createPublicKey(key).export({ format: 'jwk' }).x ?? '',
  };
}

export interface Expected extends Addressee {
  /** Absent at first contact. */
  publicKey?: string | undefined;
}

/** Anyone can echo a UUID, so the answer must be signed with the pinned key, for this nonce and this address. */
export function verifyStatement(signed: Signed, nonce: string, expected: Expected): Statement {
  const said = statement.safeParse(parseJson(signed.statement)).data;
  if (!said) throw new Problem('bad-reply', 'its answer to a poll is malformed');
  const different = (detail: string): Problem =>
    new Problem('different-controller', `a different controller is now at ${expected.url}: ${detail}`);
  if (said.uuid !== expected.uuid) throw different(`its UUID is ${said.uuid}, not ${expected.uuid}`);
  if (said.nonce !== nonce || !isSignedBy(signed, expected.publicKey ?? signed.publicKey)) {
    throw different('it gives the right UUID, but cannot prove it');
  }
  if (URL.parse(said.url)?.href !== new URL(expected.url).href) {
    throw different(`the answer is from a controller whose address is ${JSON.stringify(said.url)}`);
  }
  return said;
}

function isSignedBy({ statement: text, signature }: Signed, x: string): boolean {
  try {
    const key = createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x }, format: 'jwk' });
    return verify(null, Buffer.from(text), key, Buffer.from(signature, 'base64url'));
  } catch {
    return false;
  }
}

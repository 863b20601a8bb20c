import { WispError } from '../../contract/errors.ts';
import type { Change } from '../../kernel/change.ts';
import { Collection } from '../../kernel/store/collection.ts';

export type Token =
  { kind: 'user'; user: string } | RegistrationToken | EnrolmentToken | AgentToken | ConsumerToken;

interface EnrolmentToken {
  kind: 'enrolment';
  model: string;
  resource: string;
  expiresAt: number;
}

export interface AgentToken {
  kind: 'agent';
  model: string;
  machine: string;
  /** The machine's resource, if it is an enrolled host. */
  host?: string;
  /**
   * Set when the machine is removed. It outlives the machine and its model, so that a returning agent learns of the
   * removal. Only a caller with this token is told.
   */
  tombstone?: { at: number; keepInstance: boolean };
}

interface RegistrationToken {
  kind: 'registration';
  user: string;
  /** Absent for the admin secret, whose record must stay to show that the secret has been used. */
  expiresAt?: number;
  exchangedFor?: string;
}

export interface ConsumerToken {
  kind: 'consumer';
  model: string;
  consumer: string;
}

/** By the token's hash. */
export const tokens = new Collection<Token>('tokens');

export function tokenRefused(): WispError {
  return new WispError(
    'unauthorized',
    'the controller does not accept this token',
    'It may have been revoked or used up. Ask a controller admin to run "wisp reset-user" for you.',
  );
}

/** Clients generate their own tokens, so a client may send a hash that is already in use. */
export async function addToken(change: Change, hash: string, token: Token): Promise<void> {
  if (await change.get(tokens.key(hash))) {
    throw new WispError('already-exists', 'that token is in use', 'Make a new random one.');
  }
  change.put(tokens.key(hash), token);
}

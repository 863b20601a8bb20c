import { hashToken } from '../../contract/api/token.ts';
import { DAY } from '../../contract/text/duration.ts';
import type { Change } from '../../kernel/change.ts';
import { addToken, type Token, tokenRefused, tokens } from '../../records/entities/token.ts';
import { ADMIN, type User, users } from '../../records/entities/user.ts';
import type { ApiContext } from '../context.ts';

const REGISTRATION_LIFETIME = 7 * DAY;

/** Revokes the user's token, and lets whoever presents this one-time token choose the next. */
export async function offerRegistration(change: Change, user: User, hash: string): Promise<void> {
  revokeToken(change, user);
  const expiresAt = change.now + REGISTRATION_LIFETIME;
  await assignToken(change, user, hash, { kind: 'registration', user: user.name, expiresAt });
}

export function revokeToken(change: Change, user: User): void {
  if (user.tokenHash) change.delete(tokens.key(user.tokenHash));
  user.tokenHash = undefined;
  change.put(users.key(user.name), user);
}

/** Exchanges a one-time token for a lasting one. Repeating the same exchange gives the same answer. */
export async function register(
  change: Change,
  context: ApiContext,
  oneTimeHash: string,
  hash: string,
): Promise<User> {
  const key = tokens.key(oneTimeHash);
  const registration = (await change.get(key)) ?? (await adminRegistration(change, context, oneTimeHash));
  if (registration?.kind !== 'registration') throw tokenRefused();
  const user = await change.get(users.key(registration.user));
  if (user?.tokenHash === hash && registration.exchangedFor === hash) return user;
  if (user?.tokenHash !== oneTimeHash || (registration.expiresAt ?? Infinity) <= change.now)
    throw tokenRefused();
  change.put(key, { ...registration, exchangedFor: hash });
  await assignToken(change, user, hash, { kind: 'user', user: user.name });
  return user;
}

/** The stack's admin secret is a registration token that is recorded when it is first presented. */
async function adminRegistration(
  change: Change,
  context: ApiContext,
  hash: string,
): Promise<Token | undefined> {
  if (hashToken(await context.adminSecret()) !== hash) return undefined;
  const admin = (await change.get(users.key(ADMIN))) ?? {
    name: ADMIN,
    superuser: true,
    createdAt: change.now,
  };
  revokeToken(change, admin);
  admin.tokenHash = hash;
  return { kind: 'registration', user: ADMIN };
}

async function assignToken(change: Change, user: User, hash: string, token: Token): Promise<void> {
  await addToken(change, hash, token);
  user.tokenHash = hash;
  change.put(users.key(user.name), user);
}

import { WispError } from '../../contract/errors.ts';
import type { Change } from '../../kernel/change.ts';
import { Collection } from '../../kernel/store/collection.ts';

export interface User {
  name: string;
  superuser: boolean;
  createdAt: number;
  /** The hash of the user's only valid token: a registration token, until that is exchanged for a lasting one. */
  tokenHash?: string | undefined;
  /** A tombstone. The record stays, so that a new user cannot inherit the name's grants or its place in the events. */
  removedAt?: number;
}

/** The first user. A rotated admin secret always registers as this user. */
export const ADMIN = 'admin';

export const users = new Collection<User>('users');

export async function requireUser(change: Change, name: string): Promise<User> {
  const user = await change.get(users.key(name));
  if (user && user.removedAt === undefined) return user;
  throw new WispError(
    'not-found',
    `user "${name}" not found`,
    `A controller admin can run "wisp add-user ${name}".`,
  );
}

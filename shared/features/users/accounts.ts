import { WispError } from '../../contract/errors.ts';
import type { Change } from '../../kernel/change.ts';
import { ADMIN, requireUser, type User, users } from '../../records/entities/user.ts';
import { offerRegistration, revokeToken } from './tokens.ts';

export async function addUser(change: Change, name: string, registrationHash: string): Promise<User> {
  const existing = await change.get(users.key(name));
  if (existing) {
    const [cause, hint] =
      existing.removedAt === undefined
        ? ['already exists', `Run "wisp reset-user ${name}" for a new registration.`]
        : ['was removed, and a name is never given again', 'Choose another name.'];
    throw new WispError('already-exists', `user "${name}" ${cause}`, hint);
  }
  const user = { name, superuser: false, createdAt: change.now };
  await offerRegistration(change, user, registrationHash);
  return user;
}

export async function removeUser(change: Change, name: string): Promise<void> {
  refuseIfAdmin(name);
  revokeToken(change, { ...(await requireUser(change, name)), removedAt: change.now });
}

export async function setSuperuser(change: Change, name: string, superuser: boolean): Promise<User> {
  if (!superuser) refuseIfAdmin(name);
  const user = { ...(await requireUser(change, name)), superuser };
  change.put(users.key(name), user);
  return user;
}

export async function resetUser(
  change: Change,
  caller: User,
  name: string,
  registrationHash: string,
): Promise<void> {
  if (caller.name !== name && !caller.superuser) {
    throw new WispError('forbidden', "only a controller admin may revoke another user's tokens");
  }
  await offerRegistration(change, await requireUser(change, name), registrationHash);
}

function refuseIfAdmin(name: string): void {
  if (name === ADMIN) throw new WispError('refused', `user "${ADMIN}" always stays a controller admin`);
}

import { MODEL_ACCESS, type ModelAccess } from '../../contract/api/schemas/model.ts';
import { WispError } from '../../contract/errors.ts';
import { own } from '../../contract/lists.ts';
import { type Change, transact } from '../../kernel/change.ts';
import type { Context } from '../../kernel/context.ts';
import { readRange } from '../../kernel/store/reading.ts';
import { type Model, models } from '../../records/entities/model.ts';
import { requireUser, users } from '../../records/entities/user.ts';
import { includesAccess } from './access.ts';

export async function grant(change: Change, model: Model, user: string, access: ModelAccess): Promise<void> {
  await requireUser(change, user);
  change.guard(users.key(user));
  if (!includesAccess(own(model.grants, user), access)) model.grants[user] = access;
  change.put(models.key(model.uuid), model);
}

/** Gives the access that the user is left with. */
export function revoke(
  change: Change,
  model: Model,
  user: string,
  access: ModelAccess,
): ModelAccess | undefined {
  if (!includesAccess(own(model.grants, user), access)) {
    const hint = `Run "wisp show-model ${model.name}" to see who has what.`;
    throw new WispError('refused', `user "${user}" has no ${access} access to model "${model.name}"`, hint);
  }
  const below = MODEL_ACCESS[MODEL_ACCESS.indexOf(access) - 1];
  if (below) model.grants[user] = below;
  else delete model.grants[user];
  change.put(models.key(model.uuid), model);
  return below;
}

/** Only a cleanup: a removed user has no token, and the name is never reused. */
export async function dropGrants(context: Context, user: string): Promise<void> {
  const granting = (await readRange(context.store, models.range())).filter(({ grants }) => own(grants, user));
  for (const { uuid } of granting) {
    await transact(context, async (change) => {
      const model = await change.get(models.key(uuid));
      if (model && own(model.grants, user)) revoke(change, model, user, 'read');
    });
  }
}

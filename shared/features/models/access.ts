import { can } from '../../clouds/registry.ts';
import {
  type CommandSet,
  MODEL_ACCESS,
  type ModelAccess,
  type ModelSummary,
} from '../../contract/api/schemas/model.ts';
import { WispError } from '../../contract/errors.ts';
import { own } from '../../contract/lists.ts';
import { isoTime } from '../../contract/text/words.ts';
import { placeOf } from '../../records/entities/cloud.ts';
import { type Model, modelNotFound } from '../../records/entities/model.ts';
import type { User } from '../../records/entities/user.ts';

export function accessTo(model: Model, user: User): ModelAccess | undefined {
  return user.superuser ? 'admin' : own(model.grants, user.name);
}

export function includesAccess(held: ModelAccess | undefined, needed: ModelAccess): boolean {
  return held !== undefined && MODEL_ACCESS.indexOf(held) >= MODEL_ACCESS.indexOf(needed);
}

/** A user with no access at all is not told that the model exists. */
export function requireAccess(model: Model, user: User, needed: ModelAccess, askedFor = model.name): void {
  const held = accessTo(model, user);
  if (held === undefined) throw modelNotFound(askedFor);
  if (includesAccess(held, needed)) return;
  throw new WispError(
    'forbidden',
    `it needs ${needed} access to model "${model.name}", and user "${user.name}" has ${held}`,
    `Ask an admin of the model to run "wisp grant ${user.name} ${needed} ${model.name}".`,
  );
}

export function requireRightToRunCode(model: Model, user: User): void {
  if (!can(model, 'controller-host') || user.superuser) return;
  throw new WispError(
    'forbidden',
    `only controller admins may run code on the "${model.cloud}" cloud, where hooks run on the controller's own host`,
    'Ask a controller admin to do it.',
  );
}

/** What a request does to a model, as far as `disable-command` cares. */
export type Impact = 'destroys' | 'removes' | 'changes' | 'administers';

const GUARDED_BY: Record<Impact, CommandSet[]> = {
  destroys: ['destroy-model', 'remove-object', 'all'],
  removes: ['remove-object', 'all'],
  changes: ['all'],
  administers: [],
};

export function refuseIfDisabled(model: Model, impact: Impact): void {
  const disabled = model.disabled.find(({ set }) => GUARDED_BY[impact].includes(set));
  if (!disabled) return;
  const reason = disabled.message ? `: ${disabled.message}` : '';
  throw new WispError(
    'command-disabled',
    `${disabled.user} disabled "${disabled.set}" commands in model "${model.name}"${reason}`,
    `Force does not get past this. Run "wisp enable-command -m ${model.name} ${disabled.set}" first.`,
  );
}

export function describeModel(model: Model, user: User): ModelSummary {
  const access = accessTo(model, user) ?? 'read';
  return {
    name: model.name,
    uuid: model.uuid,
    owner: model.owner,
    ...placeOf(model),

    life: model.destruction ? 'dying' : 'alive',
    createdAt: isoTime(model.createdAt),
    access,
    users: access === 'admin' ? model.grants : { [user.name]: access },
    disabledCommands: model.disabled,
  };
}

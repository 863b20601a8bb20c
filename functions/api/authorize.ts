import { bearerOf, hashToken } from '../../shared/contract/api/token.ts';
import { WispError } from '../../shared/contract/errors.ts';
import type { ApiContext } from '../../shared/features/context.ts';
import { type Impact, refuseIfDisabled, requireAccess } from '../../shared/features/models/access.ts';
import { Change } from '../../shared/kernel/change.ts';
import { type RequestIdentity, transactOnce } from '../../shared/kernel/requests.ts';
import { readOne } from '../../shared/kernel/store/reading.ts';
import {
  findModel,
  isRemoved,
  type Model,
  modelNotFound,
  models,
} from '../../shared/records/entities/model.ts';
import {
  type AgentToken,
  type ConsumerToken,
  tokenRefused,
  tokens,
} from '../../shared/records/entities/token.ts';
import { type User, users } from '../../shared/records/entities/user.ts';
import type { ModelCall, NamedRoute, UserCall } from './call.ts';

interface Caller {
  tokenHash?: string;
  user?: User;
  agent?: AgentToken;
  consumer?: ConsumerToken;
}

/** Finds who holds the token, and refuses anyone whose kind the route is not for. */
export async function identify(
  context: ApiContext,
  { name, access }: NamedRoute,
  header: string | undefined,
): Promise<Caller> {
  if (access === 'public') return {};
  const bearer = bearerOf(header);
  if (!bearer)
    throw new WispError('unauthorized', 'no token was given', 'Send "Authorization: Bearer TOKEN".');
  const tokenHash = hashToken(bearer);
  if (access === 'registration') return { tokenHash };

  const token = await readOne(context.store, tokens.key(tokenHash));
  if (!token || token.kind === 'registration' || token.kind === 'enrolment') throw tokenRefused();
  if (token.kind === 'agent') {
    if (token.tombstone && name !== 'poll' && name !== 'confirmRemoval') throw tokenRefused();
    if (access !== 'agent') throw new WispError('forbidden', "an agent's token reaches only its own machine");
    return { agent: token };
  }
  if (token.kind === 'consumer') {
    if (access !== 'consumer')
      throw new WispError('forbidden', "a consumer's token reaches only its own offer");
    return { consumer: token };
  }
  const user = await readOne(context.store, users.key(token.user));
  if (user?.tokenHash !== tokenHash) throw tokenRefused();
  if (access === 'agent' || access === 'consumer')
    throw new WispError('forbidden', `this route is for ${access}s`);
  if (access === 'superuser' && !user.superuser) {
    const hint = `A controller admin can run "wisp grant ${user.name} superuser".`;
    throw new WispError('forbidden', `user "${user.name}" is not a controller admin`, hint);
  }
  return { user };
}

/** Checks a user's access to the model in the path, and gives what the handler may use. */
export async function authorize(
  context: ApiContext,
  { name, access, method }: NamedRoute,
  caller: Caller,
  input: Record<string, unknown>,
  request: Omit<RequestIdentity, 'user'>,
): Promise<Caller | UserCall | ModelCall> {
  const { user } = caller;
  if (!user) return caller;
  const once: UserCall['once'] = (decide) => transactOnce(context, { ...request, user: user.name }, decide);
  if (access !== 'read' && access !== 'write' && access !== 'admin') return { user, once };

  const reference = String(input.model);
  // A change refuses a removed model itself, after it has had the chance to answer as a repeat.
  const removedToo = method !== 'GET' || name === 'destruction' || name === 'removalProgress';
  const admit = (model: Model | undefined, evenRemoved: boolean): Model => {
    if (!model || (isRemoved(model) && !evenRemoved)) throw modelNotFound(reference);
    requireAccess(model, user, access, reference);
    return model;
  };
  const model = admit(await findModel(context.store, reference), removedToo);
  const changeModel = <Result>(
    impact: Impact,
    decide: (change: Change, model: Model) => Promise<Result>,
  ): Promise<Result> => {
    const guarded = async (change: Change): Promise<Result> => {
      const current = admit(await change.get(models.key(model.uuid)), false);
      refuseIfDisabled(current, impact);
      change.guard(models.key(model.uuid));
      return decide(change, current);
    };
    return input.dryRun ? guarded(new Change(context)) : once(guarded);
  };
  return { user, model, changeModel };
}

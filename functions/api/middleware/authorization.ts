import type { ApiContext } from '../../../shared/features/context.ts';
import { type Impact, refuseIfDisabled, requireAccess } from '../../../shared/features/models/access.ts';
import { Change } from '../../../shared/kernel/change.ts';
import {
  findModel,
  isRemoved,
  type Model,
  modelNotFound,
  models,
} from '../../../shared/records/entities/model.ts';
import type { ModelCall, NamedRoute, UserCall } from '../call.ts';
import type { Middleware } from './exchange.ts';

export function authorization(route: NamedRoute): Middleware {
  return {
    async before({ context: { wisp, caller, input } }): Promise<void> {
      const { user, once } = caller;
      const granted = user && once && (await authorize(wisp, route, { user, once }, input));
      if (!granted) return;
      Object.assign(caller, granted);
      wisp.trace.note({ model: granted.model.uuid });
    },
  };
}

/** Checks a user's access to the model in the path, if the route needs any, and gives what the handler may use. */
export async function authorize(
  context: ApiContext,
  { name, access, method }: NamedRoute,
  { user, once }: UserCall,
  input: Record<string, unknown>,
): Promise<ModelCall | undefined> {
  if (access !== 'read' && access !== 'write' && access !== 'admin') return undefined;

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

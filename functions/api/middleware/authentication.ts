import { bearerOf, hashToken } from '../../../shared/contract/api/token.ts';
import { WispError } from '../../../shared/contract/errors.ts';
import type { ApiContext } from '../../../shared/features/context.ts';
import { readOne } from '../../../shared/kernel/store/reading.ts';
import { tokenRefused, tokens } from '../../../shared/records/entities/token.ts';
import { users } from '../../../shared/records/entities/user.ts';
import type { NamedRoute } from '../call.ts';
import type { Caller, Middleware } from './exchange.ts';

export function authentication(route: NamedRoute): Middleware {
  return {
    async before({ event, context: exchange }): Promise<void> {
      exchange.caller = await identify(exchange.wisp, route, event.headers.authorization);
      const { user, agent, consumer } = exchange.caller;
      exchange.wisp.trace.note({
        user: user?.name,
        model: (agent ?? consumer)?.model,
        machine: agent?.machine,
        consumer: consumer?.consumer,
      });
    },
  };
}

/** Finds who holds the token, and refuses anyone whose kind the route is not for. */
async function identify(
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

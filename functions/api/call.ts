import type { Route } from '../../shared/contract/api/route.ts';
import type { Output, Parsed, RouteName, routes } from '../../shared/contract/api/routes/index.ts';
import type { ApiContext } from '../../shared/features/context.ts';
import type { Impact } from '../../shared/features/models/access.ts';
import type { Change } from '../../shared/kernel/change.ts';
import type { Model } from '../../shared/records/entities/model.ts';
import type { AgentToken, ConsumerToken } from '../../shared/records/entities/token.ts';
import type { User } from '../../shared/records/entities/user.ts';

export type NamedRoute = Route & { name: RouteName };

// What a handler is given follows from its route's access, so it cannot use more than was checked.

export interface UserCall {
  user: User;
  /** Runs a change at most once, however often the request is repeated. */
  once<Result>(decide: (change: Change) => Promise<Result>): Promise<Result>;
}

export interface ModelCall {
  user: User;
  model: Model;
  /**
   * Like `once`, with the model read again. It commits only if the model, its grants and its disabled
   * commands are still as they were checked. A dry run decides the same, and commits nothing.
   */
  changeModel<Result>(
    impact: Impact,
    decide: (change: Change, model: Model) => Promise<Result>,
  ): Promise<Result>;
}

interface CallByAccess {
  public: object;
  registration: { tokenHash: string };
  user: UserCall;
  superuser: UserCall;
  read: ModelCall;
  write: ModelCall;
  admin: ModelCall;
  agent: { agent: AgentToken };
  consumer: { consumer: ConsumerToken };
}

export type Call<Name extends RouteName> = CallByAccess[(typeof routes)[Name]['access']] & {
  context: ApiContext;
  input: Parsed<Name>;
};

export type Handlers<Names extends RouteName> = {
  [Name in Names]: (call: Call<Name>) => Promise<Output<Name>>;
};

/** Each handler's own type is checked against its route in `Handlers`; this is for code that serves any route. */
export type AnyHandler = (call: object) => Promise<unknown>;

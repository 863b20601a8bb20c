import type { Input, RouteName } from '../../shared/contract/api/routes/index.ts';

export type RunIdentity = { unit: string; run: string };

/** The routes that a running hook or task calls. Each request names the unit and the run. */
export type RunRoute = { [Name in RouteName]: Input<Name> extends RunIdentity ? Name : never }[RouteName];

/** A request without the unit and the run, which `HookContext` adds. */
export type RunInput<Name extends RunRoute> = Omit<Input<Name>, keyof RunIdentity>;

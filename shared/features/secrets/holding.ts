import { WispError } from '../../contract/errors.ts';
import { LIMITS } from '../../contract/limits.ts';
import type { Change } from '../../kernel/change.ts';
import type { Key, Range } from '../../kernel/store/collection.ts';
import type { Application } from '../../records/entities/application.ts';
import { type Holder, type Holding, holdings } from '../../records/entities/secret-holder.ts';
import type { Unit } from '../../records/entities/unit.ts';

export const MODEL_HOLDER: Holder = { kind: 'model', name: '' };

export function applicationHolder({ name, createdAt }: Application): Holder {
  return { kind: 'application', name, life: String(createdAt) };
}

export function unitHolder({ name, machine }: Unit): Holder {
  return { kind: 'unit', name, life: machine };
}

export function relationHolder(id: number | string): Holder {
  return { kind: 'relation', name: String(id) };
}

function holderId({ kind, name, life = '' }: Holder): string {
  return `${kind}:${name}:${life}`;
}

export function isSameHolder(left: Holder, right: Holder): boolean {
  return holderId(left) === holderId(right);
}

export function holdingKey(model: string, holder: Holder | string): Key<Holding> {
  return holdings.key(model, typeof holder === 'string' ? holder : holderId(holder));
}

export function unitHoldings(model: string, application: string): Range<Holding> {
  return holdings.range(model, `unit:${application}/`);
}

export async function readHolding(change: Change, model: string, holder: Holder): Promise<Holding> {
  return (await change.get(holdingKey(model, holder))) ?? { holder, owned: {}, granted: {}, tracked: {} };
}

export function saveHolding(change: Change, model: string, holding: Holding): void {
  const { holder, owned, granted, tracked } = holding;
  if ([owned, granted, tracked].some((map) => Object.keys(map).length > LIMITS.secretsPerHolder)) {
    throw new WispError('too-large', `one ${holder.kind} has at most ${LIMITS.secretsPerHolder} secrets`);
  }
  change.put(holdingKey(model, holder), holding);
}

/** Has the worker look at a holder's deadlines or, if it has gone, at all that it held. */
export function wakeHolder(change: Change, model: string, holder: Holder): void {
  change.wake({ kind: 'secret-holder', model, id: holderId(holder) });
}

/** For the commit that deletes a holder. */
export async function releaseSecrets(change: Change, model: string, holder: Holder): Promise<void> {
  const key = holdingKey(model, holder);
  if (await change.get(key)) wakeHolder(change, model, holder);
  // A unit's holding is made in a commit that writes the unit, and so cannot slip past this one.
  else if (holder.kind !== 'unit') change.guard(key);
}

import { WispError } from '../../contract/errors.ts';
import { LIMITS } from '../../contract/limits.ts';
import type { Change } from '../../kernel/change.ts';
import type { Key, Range } from '../../kernel/store/collection.ts';
import type { Application } from '../../records/entities/application.ts';
import { type Holder, type HolderRecord, holderRecords } from '../../records/entities/secret-holder.ts';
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

export function holderKey(model: string, holder: Holder | string): Key<HolderRecord> {
  return holderRecords.key(model, typeof holder === 'string' ? holder : holderId(holder));
}

export function unitHolderRecords(model: string, application: string): Range<HolderRecord> {
  return holderRecords.range(model, `unit:${application}/`);
}

export async function readHolderRecord(change: Change, model: string, holder: Holder): Promise<HolderRecord> {
  return (await change.get(holderKey(model, holder))) ?? { holder, owned: {}, granted: {}, tracked: {} };
}

export function saveHolderRecord(change: Change, model: string, record: HolderRecord): void {
  const { holder, owned, granted, tracked } = record;
  if ([owned, granted, tracked].some((map) => Object.keys(map).length > LIMITS.secretsPerHolder)) {
    throw new WispError('too-large', `one ${holder.kind} has at most ${LIMITS.secretsPerHolder} secrets`);
  }
  change.put(holderKey(model, holder), record);
}

/** Marks work that checks a holder's deadlines or, if the holder is gone, cleans up its secrets, grants and tracking. */
export function markHolderDue(change: Change, model: string, holder: Holder): void {
  change.markDue({ kind: 'secret-holder', model, id: holderId(holder) });
}

/** Call this in the commit that deletes a holder. */
export async function releaseSecrets(change: Change, model: string, holder: Holder): Promise<void> {
  const key = holderKey(model, holder);
  if (await change.get(key)) markHolderDue(change, model, holder);
  // The guard catches a holder record that is created meanwhile. A unit needs none: the commit that creates its holder
  // record also writes the unit, and so conflicts with this one.
  else if (holder.kind !== 'unit') change.guard(key);
}

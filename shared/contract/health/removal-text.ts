// Words for a removal, which the CLI and the dashboard share.
import type { Destruction, Entity } from '../api/schemas/removal.ts';
import { counted } from '../text/words.ts';

/** The blocker reasons that time alone will clear. */
export const PASSING_REASONS = [
  'waiting',
  'hooks-pending',
  'hook-running',
  'cloud-deleting',
  'remote-pending',
];

export const PHASES: Record<Destruction['phase'], string> = {
  hooks: 'running teardown hooks',
  cloud: 'deleting cloud resources',
  purge: 'clearing records',
  done: 'done',
};

export function describeEntity({ kind, id, pod }: Entity): string {
  return pod ? `pod ${pod}` : `${kind} ${id}`;
}

/** Such as "machine 0" or "the volume of storage data/0". */
export function describeResource(kind: string, owner: Entity): string {
  return owner.kind === 'machine' ? describeEntity(owner) : `the ${kind} of ${describeEntity(owner)}`;
}

export function countRemaining(remaining: Destruction['remaining']): string[] {
  const parts = [
    [remaining.applications, 'application'],
    [remaining.units, 'unit'],
    [remaining.relations, 'relation'],
    [remaining.machines, 'machine'],
    [remaining.pods ?? 0, 'pod'],
    [remaining.storage, 'storage instance'],
    [remaining.saas, 'SAAS application'],
    [remaining.offers, 'offer'],
  ] as const;
  return parts.filter(([amount]) => amount > 0).map(([amount, noun]) => counted(amount, noun));
}

/** Whether a blocker's command is one of last resort. */
export function isForcing(command: string): boolean {
  return command.split(' ').includes('--force');
}

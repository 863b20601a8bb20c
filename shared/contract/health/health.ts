// The health of one entity, from its status. The controller, the CLI and the dashboard all load this, so it reads no
// records.
import type { Blocker, Leftover } from '../api/schemas/removal.ts';
import type { LeftoverStatus, StatusInfo, UnitStatus } from '../api/schemas/status.ts';
import { MINUTE } from '../text/duration.ts';
import { PASSING_REASONS } from './removal-text.ts';

/** Most in need of an operator first. */
export const TONES = ['fault', 'blocked', 'leaving', 'busy', 'unknown', 'ok'] as const;
export type Tone = (typeof TONES)[number];

export interface Health {
  tone: Tone;
  /** Juju's word for it, where there is one. */
  label: string;
  message?: string | undefined;
}

const STATUSES: Record<Exclude<Tone, 'unknown'>, string[]> = {
  fault: ['error', 'lost', 'failed', 'down', 'provisioning error'],
  blocked: ['blocked', 'suspended'],
  leaving: ['terminated', 'stopped', 'destroying', 'detaching'],
  busy: ['maintenance', 'waiting', 'allocating', 'executing', 'pending', 'joining', 'attaching'],
  ok: ['active', 'idle', 'started', 'running', 'joined', 'attached'],
};

/** A blocker that time alone should clear needs attention once it has lasted this long. */
const LONG_WAIT = 10 * MINUTE;

export function healthOf({ current, message, life }: StatusInfo): Health {
  const tone = TONES.find((each) => each !== 'unknown' && STATUSES[each].includes(current)) ?? 'unknown';
  // A dying entity still shows its fault, since that is what blocks its removal.
  if (life === 'dying' && tone !== 'fault') return { tone: 'leaving', label: 'removing', message };
  return { tone, label: current, message };
}

/** An agent's fault hides the workload's status, which is stale once the agent is lost. */
export function unitHealth(unit: UnitStatus): Health {
  const { 'provisioning-error': message } = unit;
  if (message) return { tone: 'fault', label: 'provisioning error', message };
  const agent = healthOf(unit['juju-status']);
  return agent.tone === 'fault' ? agent : healthOf(unit['workload-status']);
}

export function blockerHealth({ reason, message, since }: Blocker, now: number): Health {
  if (!PASSING_REASONS.includes(reason)) return { tone: 'fault', label: 'stuck', message };
  const isLong = reason !== 'waiting' && now - Date.parse(since) >= LONG_WAIT;
  return isLong ? { tone: 'blocked', label: 'slow', message } : { tone: 'busy', label: 'waiting', message };
}

export function leftoverStatus(leftover: Leftover): LeftoverStatus {
  const { kind, owner, cloud, goal, location, since, lastError, heldBy } = leftover;
  const underWay = goal === 'delete' ? 'deleting' : 'releasing';
  const status = { current: lastError ? 'error' : underWay, message: lastError ?? heldBy, since };
  return { kind, owner, cloud, goal, location, status };
}

/** A leftover needs attention even while its cloud reports no error, since no removal waits for it any more. */
export function leftoverHealth({ goal, status: { current, message } }: LeftoverStatus): Health {
  return current === 'error'
    ? { tone: 'fault', label: `cannot ${goal}`, message }
    : { tone: 'blocked', label: current, message };
}

export function needsAttention({ tone }: Health): boolean {
  return tone === 'fault' || tone === 'blocked';
}

export function severityOrder(left: Health, right: Health): number {
  return TONES.indexOf(left.tone) - TONES.indexOf(right.tone);
}

export function worstFirst<Item extends { health: Health }>(items: Item[]): Item[] {
  return items.toSorted((left, right) => severityOrder(left.health, right.health));
}

/** How many there are of each status, worst first. */
export function tally(items: { health: Health }[]): { health: Health; count: number }[] {
  const counts = new Map<string, { health: Health; count: number }>();
  for (const { health } of worstFirst(items)) {
    counts.set(health.label, { health, count: (counts.get(health.label)?.count ?? 0) + 1 });
  }
  return [...counts.values()];
}

import type { OpenedPort } from '../../contract/api/schemas/ports.ts';
import type { StatusLogEntry } from '../../contract/api/schemas/status.ts';
import { HOST } from '../../contract/host-paths.ts';
import { SECOND } from '../../contract/text/duration.ts';
import type { Span } from '../../contract/values/spans.ts';
import type { Change } from '../../kernel/change.ts';
import { ModelCollection } from '../../kernel/store/collection.ts';
import type { Application, WorkloadStatus } from './application.ts';
import type { Hook } from './hook.ts';
import { type Model, notFound } from './model.ts';
import type { Removal } from './removal.ts';
import type { OpenTask } from './task.ts';

/** All of a unit's progress is here, so that its agent's disk is only a cache. */
export interface Unit {
  name: string;
  machine: string;
  principal?: string;
  subordinates: string[];
  /** How far the charm has come through install, start, stop and remove. */
  phase: 'new' | 'installed' | 'started' | 'stopped' | 'removed';
  /** The upload id of the charm that the unit runs, and the application's `charmVersion` that it has caught up with. */
  charm: { id: string; version: number };
  /** The unit has taken a new charm or charm resource, and has yet to run upgrade-charm. */
  upgrading?: boolean | undefined;
  /** The unit was installed in a container that is now gone, so its storage may hold an earlier charm's data. */
  wasInstalled?: true;
  /** The machine's `boot` when `start` last began. */
  startedInBoot?: string | undefined;
  /** The machine's `moves` that the unit's relation data has caught up with. */
  seenMoves?: number | undefined;
  /** Its address has changed, and it has yet to run config-changed. */
  moved?: boolean | undefined;
  seenConfig: number;
  seenLeader?: boolean;
  seenLeaderSettings?: number | undefined;
  /** When `start` or `update-status` last ended. */
  statusUpdatedAt?: number;
  relations: Record<string, RelationProgress>;
  storage: Record<string, Attachment>;
  run?: Run | undefined;
  /** Makes `finishHook` idempotent: a repeat gets the first call's answer. */
  lastRun?: { id: string; rejected?: string | undefined };
  failure?: HookFailure | undefined;
  /** The agent runs, but cannot serve this unit. */
  fault?: { message: string; since: number } | undefined;
  tasks?: OpenTask[] | undefined;
  idleSince: number;
  workload?: WorkloadStatus;
  workloadVersion?: string;
  ports?: OpenedPort[] | undefined;
  removal?: Removal;
}

/** What the charm has been told of one relation. The entry exists while the unit is in that relation. */
export interface RelationProgress {
  endpoint: string;
  /** A `peer` relation gets no `broken` hook. An `implicit` one, the `juju-info` that every charm provides, gets none. */
  kind: 'regular' | 'peer' | 'implicit';
  /** By remote unit: the version of its data that the charm last saw, unless the entry has moved to `filed`. */
  seen: Record<string, number>;
  /**
   * In a large relation, the other remote units that the charm knows, as spans of unit numbers.
   * Their versions are in `seenPages`.
   */
  filed?: { application: string; spans: Span[] } | undefined;
  seenApplication: number;
  /** In a large relation, remote units that probably have a hook due, which saves reading them all. It is only a hint. */
  backlog?: string[] | undefined;
  /** Set once the other side has been told that this unit is leaving. */
  withdrawn?: boolean;
}

/** The version recorded for a remote unit between its `joined` and the `changed` that must follow. */
export const JUST_JOINED = 0;

interface Attachment {
  /** Whether `storage-attached` has run. */
  attached: boolean;
  /** Where the storage is mounted. Absent for a block store, a plain directory, and a disk in its default place. */
  mountPoint?: string;
  detaching?: Removal | undefined;
}

export interface Run {
  id: string;
  hook: Hook;
  startedAt: number;
  /** Set by `juju-reboot --now`: the next agent runs the hook again, where it would otherwise fail it. */
  requeued?: boolean;
}

export interface HookFailure {
  hook: Hook;
  /** When the hook first failed. */
  since: number;
  attempts: number;
  exitCode?: number | undefined;
  cause?: string | undefined;
  output: string[];
  retryAt: number;
  /** Set by `wisp resolved`, which retries the hook even if the model's automatic retries are off. */
  resolved?: boolean;
}

export const units = new ModelCollection<Unit>('model', 'unit');

/** A unit's latest changes of status, oldest first, and those before them. */
export const histories = new ModelCollection<StatusLogEntry[]>('data', 'history');
export const earlierHistories = new ModelCollection<StatusLogEntry[]>('data', 'earlier-history');

/** What a unit keeps with `state-set`. */
export const charmStates = new ModelCollection<Record<string, string>>('data', 'charm-state');

export function newUnit(application: Application, name: string, machine: string, now: number): Unit {
  return {
    name,
    machine,
    subordinates: [],
    phase: 'new',
    charm: { id: application.charm.id, version: application.charmVersion },
    seenConfig: 0,
    relations: {},
    storage: {},
    idleSince: now,
  };
}

export function saveUnit(change: Change, model: string, unit: Unit): void {
  change.put(units.key(model, unit.name), unit);
}

export async function requireUnit(change: Change, model: Model, name: string): Promise<Unit> {
  const unit = await change.get(units.key(model.uuid, name));
  if (!unit) throw notFound(model, 'unit', name);
  return unit;
}

export function mountPointOf(unit: Unit, id: string): string {
  return unit.storage[id]?.mountPoint ?? `${HOST.storage}/${id.replace('/', '-')}`;
}

/** The hook that the unit is running or is stuck on. */
export function openHook(unit: Unit): Hook | undefined {
  return unit.run?.hook ?? unit.failure?.hook;
}

/**
 * Whether the current hook has run long enough to report. Reporting briefer runs would make blockers flicker with
 * every retry, and with every other hook on the machine.
 */
export function isLongRun({ run }: Unit, now: number): boolean {
  return run !== undefined && now - run.startedAt > 5 * SECOND;
}

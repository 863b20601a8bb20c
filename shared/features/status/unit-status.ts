import type { StatusInfo } from '../../contract/api/schemas/status.ts';
import { earliest } from '../../contract/lists.ts';
import { isoTime } from '../../contract/text/words.ts';
import type { Application, WorkloadStatus } from '../../records/entities/application.ts';
import { hookName } from '../../records/entities/hook.ts';
import { runningTask } from '../../records/entities/task.ts';
import { isLongRun, type Unit } from '../../records/entities/unit.ts';
import { applicationRemoval, unitRemoval } from '../../records/state/lineage.ts';
import { lostSince } from '../../records/state/lookups.ts';
import type { Observation } from '../../records/state/state.ts';
import { owesRestart } from '../hooks/machine-changes.ts';
import { failureMessage } from '../hooks/outcome.ts';
import { isInRoutineRun } from '../hooks/update-status.ts';
import { isUpgrading } from '../hooks/upgrade.ts';

export const AGENT_SILENT = 'agent is not communicating with the server';

/** Most severe first. */
const SEVERITY = ['error', 'blocked', 'maintenance', 'waiting', 'active', 'terminated', 'unknown'];

export function statusInfo(
  current: string,
  message: string | undefined,
  since: number,
  dying = false,
): StatusInfo {
  return { current, message: message || undefined, since: isoTime(since), life: dying ? 'dying' : undefined };
}

/** The value with the most severe status. The first wins a tie. */
export function mostSevere<Value>(values: Value[], statusOf: (value: Value) => string): Value | undefined {
  const rank = (value: Value): number => SEVERITY.indexOf(statusOf(value));
  return values.reduce<Value | undefined>(
    (worst, value) => (worst && rank(worst) <= rank(value) ? worst : value),
    undefined,
  );
}

export function agentStatus(seen: Observation, unit: Unit): StatusInfo {
  const { state } = seen;
  const dying = unitRemoval(state, unit) !== undefined;
  const lostAt = lostSince(seen, unit.machine);
  if (lostAt !== undefined) return statusInfo('lost', AGENT_SILENT, lostAt, dying);
  if (unit.fault) return statusInfo('failed', unit.fault.message, unit.fault.since, dying);
  if (unit.run && (!isInRoutineRun(unit) || isLongRun(unit, seen.now)))
    return statusInfo('executing', `running ${hookName(unit.run.hook)} hook`, unit.run.startedAt, dying);
  const task = runningTask(unit);
  if (task?.run) return statusInfo('executing', `running action ${task.action}`, task.run.startedAt, dying);
  // Scripts wait for `idle`, so a unit between two hooks of its setup must not appear idle.
  const settingUp = !unit.failure && !dying && (unit.phase === 'new' || unit.phase === 'installed');
  if (settingUp) return statusInfo(unit.lastRun ? 'executing' : 'allocating', '', unit.idleSince);
  if (!unit.failure && !dying && isUpgrading(state, unit))
    return statusInfo('executing', 'upgrading the charm', unit.idleSince);
  if (!unit.failure && !dying && owesRestart(state, unit))
    return statusInfo('executing', 'starting after a reboot', unit.idleSince);
  // Scripts match the workload's message, so what is known of a hook's failure goes here.
  return statusInfo('idle', unit.failure?.cause, unit.idleSince, dying);
}

export function workloadStatus(seen: Observation, unit: Unit): StatusInfo {
  const { state } = seen;
  const dying = unitRemoval(state, unit) !== undefined;
  const lostAt = lostSince(seen, unit.machine);
  if (unit.failure) return statusInfo('error', failureMessage(unit.failure), unit.failure.since, dying);
  if (unit.phase === 'removed') return statusInfo('terminated', '', unit.idleSince, dying);
  if (lostAt !== undefined) {
    return statusInfo('unknown', `agent lost, see 'wisp show-status-log ${unit.name}'`, lostAt, dying);
  }
  if (unit.workload) return reported(unit.workload, dying);
  if (unit.phase !== 'new') return statusInfo('unknown', '', unit.idleSince, dying);
  if (unit.run) return statusInfo('maintenance', 'installing charm software', unit.run.startedAt, dying);
  const heard = state.presence.get(unit.machine)?.heardAt !== undefined;
  return statusInfo('waiting', heard ? 'agent initialising' : 'waiting for machine', unit.idleSince, dying);
}

/**
 * The status that the leader set, or else the worst of the units'.
 * Never `active` while a unit is in error, lost or failed.
 */
export function applicationStatus(seen: Observation, application: Application, units: Unit[]): StatusInfo {
  const { state } = seen;
  const dying = applicationRemoval(state, application.name) !== undefined;
  const set = state.applicationStatuses.get(application.name);
  const ofUnits = units.map((unit) => workloadStatus(seen, unit));
  const worst = mostSevere(ofUnits, ({ current }) => current);
  const base = !set || (set.status === 'active' && worst?.current === 'error') ? worst : reported(set, dying);
  const info = {
    ...(base ?? statusInfo('unknown', '', application.createdAt)),
    life: dying ? 'dying' : undefined,
  } as const;

  const lostTimes = units.flatMap((unit) => lostSince(seen, unit.machine) ?? []);
  const [trouble, times] =
    lostTimes.length > 0 ? ['lost', lostTimes] : ['failed', units.flatMap(({ fault }) => fault?.since ?? [])];
  const since = earliest(times);
  if (since === undefined) return info;
  const note =
    units.length === 1 ? `agent ${trouble}` : `${times.length} of ${units.length} agents ${trouble}`;
  const stillTrue = info.current === 'error' || (info.current !== 'active' && times.length < units.length);
  if (!stillTrue || info.current === 'unknown') return statusInfo('unknown', note, since, dying);
  return { ...info, message: info.message ? `${info.message} (${note})` : note };
}

function reported({ status, message, since }: WorkloadStatus, dying: boolean): StatusInfo {
  return statusInfo(status, message, since, dying);
}

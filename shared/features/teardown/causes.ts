import type { Blocker, BlockerReason } from '../../contract/api/schemas/removal.ts';
import { describeEntity } from '../../contract/health/removal-text.ts';
import { formatDuration } from '../../contract/text/duration.ts';
import { counted, isoTime, listed } from '../../contract/text/words.ts';
import { startScript, sudoOn } from '../../records/entities/enrolled-host.ts';
import { describeHook, hookName } from '../../records/entities/hook.ts';
import { type DisposedResource, kindOf } from '../../records/entities/resource.ts';
import type { Saas } from '../../records/entities/saas.ts';
import { type HookFailure, isLongRun, type Run, type Unit } from '../../records/entities/unit.ts';
import { lostSince, machineEntity } from '../../records/state/lookups.ts';
import type { Observation } from '../../records/state/state.ts';
import { retryTime } from '../hooks/outcome.ts';
import { awaitedOfAgent, whereIs } from '../provisioning/whereabouts.ts';
import { isAttachmentMoot } from '../storage/failed-attachment.ts';
import { taskAhead } from '../tasks/queue.ts';
import {
  cloudRemedy,
  command,
  failedAgentRemedy,
  failedHookRemedy,
  lostAgentRemedy,
  remoteRemedy,
  runningHookRemedy,
} from './remedies.ts';

// Root causes: why a unit has not run its teardown hooks, and why a cloud or controller has not confirmed a removal.

/** `commands` has only the remedies for this cause. The caller adds the `--force` commands, which get past any cause. */
export type Cause = Omit<Blocker, 'entity' | 'reason'> & { reason: BlockerReason };

/** A failed hook stays in view, with its output, whatever its retry is waiting for. */
export function unitCause(seen: Observation, unit: Unit, owed: string[], since: number): Cause {
  const hooks = `${counted(owed.length, 'hook')} (${listed(owed, 3)})`;
  const failure = isAttachmentMoot(seen.state, unit) ? undefined : unit.failure;
  const failed = failure && failureCause(seen, unit, failure);
  // A lost or failed agent comes first, because nothing else about the unit can change until it is back.
  const ofAgent = agentCause(seen, unit, hooks);
  if (ofAgent) {
    if (!failed) return ofAgent;
    return {
      ...failed,
      remedy: undefined,
      'next-retry': undefined,
      ...ofAgent,
      message: `${ofAgent.message}; before that, ${failed.message}`,
    };
  }
  if (failed && unit.run) {
    if (!isLongRun(unit, seen.now)) return failed;
    const again = `and has been running again for ${formatDuration(seen.now - unit.run.startedAt)}`;
    return { ...failed, message: `${failed.message}, ${again}` };
  }
  if (unit.run) return runningCause(seen, unit.run, '');
  const ahead = causeAhead(seen, unit, hooks);
  if (failed && ahead)
    return {
      ...failed,
      message: `${failed.message}, and ${ahead.message}`,
      commands: [...ahead.commands, ...failed.commands],
    };
  const waitingSince = isoTime(Math.max(since, unit.idleSince));
  return (
    failed ??
    ahead ?? { reason: 'hooks-pending', message: `it has ${hooks} to run`, since: waitingSince, commands: [] }
  );
}

function agentCause(seen: Observation, unit: Unit, hooks: string): Cause | undefined {
  const { state, now } = seen;
  const lostAt = lostSince(seen, unit.machine);
  if (lostAt !== undefined) {
    const heardAt = state.presence.get(unit.machine)?.heardAt;
    const heard =
      heardAt === undefined
        ? 'has never been heard from'
        : `was last heard from ${formatDuration(now - heardAt)} ago`;
    const message = `the agent of ${describeEntity(machineEntity(state, unit.machine))} is lost: it ${heard}, and has ${hooks} to run`;
    return {
      reason: 'agent-lost',
      message,
      since: isoTime(lostAt),
      'last-heard': isoTime(heardAt),
      ...lostAgentRemedy(seen, unit.machine),
    };
  }
  if (!unit.fault) return undefined;
  const message = `its agent has failed: ${unit.fault.message}`;
  return {
    reason: 'agent-failed',
    message,
    since: isoTime(unit.fault.since),
    ...failedAgentRemedy(seen, unit),
  };
}

/** The task, or the hook of another unit on its machine, that the unit's next hook waits for. */
function causeAhead(seen: Observation, unit: Unit, hooks: string): Cause | undefined {
  const { state, now } = seen;
  const task = taskAhead(state, unit);
  if (task?.run) {
    const running = `task ${task.id} (${task.action}), which has been running for ${formatDuration(now - task.run.startedAt)}`;
    const commands = task.aborting ? [] : [command(seen, 'cancel-task', String(task.id))];
    const message = `it has ${hooks} to run after ${running}`;
    return { reason: 'task-running', message, since: isoTime(task.run.startedAt), commands };
  }
  const ahead = (state.machines.get(unit.machine)?.units ?? [])
    .flatMap((name) => state.units.get(name) ?? [])
    .find((neighbour) => isLongRun(neighbour, now));
  return (
    ahead?.run &&
    runningCause(seen, ahead.run, `machine ${unit.machine} runs one hook at a time, and on ${ahead.name} `)
  );
}

function runningCause(seen: Observation, { hook, startedAt }: Run, preamble: string): Cause {
  return {
    reason: 'hook-running',
    message: `${preamble}hook ${describeHook(hook, '"')} has been running for ${formatDuration(seen.now - startedAt)}`,
    since: isoTime(startedAt),
    hook: hookName(hook),
    ...runningHookRemedy(seen),
  };
}

function failureCause(seen: Observation, unit: Unit, failure: HookFailure): Cause {
  const how = failure.cause === undefined ? `with exit code ${failure.exitCode}` : `(${failure.cause})`;
  return {
    reason: 'hook-failed',
    message: `hook ${describeHook(failure.hook, '"')} failed ${how}`,
    since: isoTime(failure.since),
    hook: hookName(failure.hook),
    'exit-code': failure.exitCode,
    output: failure.output,
    'next-retry': unit.run ? undefined : isoTime(retryTime(seen.state.model, failure)),
    ...failedHookRemedy(seen, unit),
  };
}

export function remoteCause({ name, problem, controllerName }: Saas, since: number): Cause {
  const side = controllerName ? `controller "${controllerName}"` : 'the offering model';
  if (!problem)
    return {
      reason: 'remote-pending',
      message: `${side} is yet to be told`,
      since: isoTime(since),
      commands: [],
    };
  const message = `${side}, which offers "${name}", cannot be told: ${problem.message}`;
  return {
    reason: 'remote-error',
    message,
    since: isoTime(problem.since),
    ...remoteRemedy(problem.reason),
  };
}

export function cloudCause(resource: DisposedResource, now: number): Cause {
  const common = {
    since: isoTime(resource.since),
    'next-retry': isoTime(resource.retryAt),
    ...cloudRemedy(resource),
  };
  const verb = resource.state === 'releasing' ? 'release' : 'delete';
  const what = kindOf(resource) === 'pod' ? 'it' : `its ${resource.kind} at ${whereIs(resource)}`;
  if (resource.lastError) {
    const message = `cloud "${resource.cloud}" cannot ${verb} ${what}: ${resource.lastError}`;
    return { ...common, reason: 'cloud-error', message };
  }
  const unsettled = (resource.unsettledUntil ?? 0) > now ? ', and a request to create it may still land' : '';
  const message = `cloud "${resource.cloud}" is yet to ${verb} ${what}${unsettled}${resource.heldBy ? `: ${resource.heldBy}` : ''}`;
  return { ...common, reason: 'cloud-deleting', message };
}

/** The cause for a resource on an enrolled host, when its removal waits only for the host's agent. */
export function hostCause({ now, settings }: Observation, resource: DisposedResource): Cause | undefined {
  const { kind, details, lastError, since } = resource;
  const awaited = awaitedOfAgent(resource);
  if (!awaited || !details || lastError) return undefined;
  const isLate = now - since >= settings['agent-lost-after'];
  const late = isLate ? `, and has not answered for ${formatDuration(now - since)}` : '';
  const onHost = sudoOn(details);
  return {
    reason: isLate ? 'agent-lost' : 'cloud-deleting',
    message: awaited + late,
    since: isoTime(since),
    commands: kind === 'machine' ? [`${onHost} ${startScript(details)}`, `${onHost} wisp release-host`] : [],
  };
}

import type { Output } from '../../contract/api/routes/index.ts';
import { WispError } from '../../contract/errors.ts';
import { formatDuration, MINUTE, SECOND } from '../../contract/text/duration.ts';
import { backoff } from '../../contract/timing.ts';
import type { Change } from '../../kernel/change.ts';
import { type Hook, hookName } from '../../records/entities/hook.ts';
import { presences } from '../../records/entities/machine.ts';
import type { Model } from '../../records/entities/model.ts';
import {
  type HookFailure,
  isLongRun,
  requireUnit,
  saveUnit,
  type Unit,
} from '../../records/entities/unit.ts';
import { modelDuration, retriesHooks } from '../models/config.ts';
import { withdraw } from '../relations/bags.ts';
import { recordSecretHookDone } from '../secrets/hooks.ts';
import { recordStatus } from './history.ts';
import { recordHookDone } from './progress.ts';
import { isInRoutineRun } from './update-status.ts';

// The ways in which a hook ends.

/** How long the agent gets to report a timeout itself. Its report is better, since it has the hook's output. */
const AGENTS_HEAD_START = 10 * SECOND;

export async function completeHook(change: Change, model: string, unit: Unit, hook: Hook): Promise<void> {
  if (hook.kind === 'broken') await withdraw(change, model, unit, hook.relation);
  if ('secret' in hook) await recordSecretHookDone(change, model, unit, hook);
  recordHookDone(unit, hook);
  if (hook.kind === 'start' || hook.kind === 'update-status') unit.statusUpdatedAt = change.now;
  if (isInRoutineRun(unit)) return saveUnit(change, model, { ...unit, run: undefined });
  closeHook(change, model, unit);
  await recordStatus(change, model, unit.name, { type: 'juju-unit', status: 'idle', message: '' });
}

/** Forgets the running or failed hook. An agent that is still running it kills it after its next poll. */
export function closeHook(change: Change, model: string, unit: Unit): void {
  Object.assign(unit, { run: undefined, failure: undefined, idleSince: change.now });
  saveUnit(change, model, unit);
}

export async function failHook(
  change: Change,
  model: string,
  unit: Unit,
  failure: Pick<HookFailure, 'hook' | 'exitCode' | 'cause' | 'output'>,
): Promise<void> {
  const attempts = (unit.failure?.attempts ?? 0) + 1;
  // Up to a fifth is taken off, so that units that failed together do not retry together.
  const jitter = 1 - Number.parseInt(change.context.newId().slice(-2), 16) / 255 / 5;
  const retryAt = change.now + Math.round(backoff(attempts, 5 * SECOND, 5 * MINUTE) * jitter);
  unit.failure = { ...failure, since: unit.failure?.since ?? change.now, attempts, retryAt };
  Object.assign(unit, { run: undefined, idleSince: change.now });
  saveUnit(change, model, unit);
  const message = failureMessage(unit.failure);
  await recordStatus(change, model, unit.name, { type: 'juju-unit', status: 'error', message });
}

/**
 * Fails a hook that has outlasted a `hook-timeout` set or shortened since it began. The agent enforces only the timeout
 * that the hook began with.
 */
export async function failIfOverdue(change: Change, model: Model, unit: Unit): Promise<void> {
  const timeout = modelDuration(model, change.context.settings, 'hook-timeout');
  if (!unit.run || timeout === 0 || change.now < unit.run.startedAt + timeout + AGENTS_HEAD_START) return;
  const cause = `timed out after ${formatDuration(timeout)}`;
  await failHook(change, model.uuid, unit, { hook: unit.run.hook, cause, output: [] });
}

/** Scripts match this text, which is Juju's. */
export function failureMessage({ hook }: HookFailure): string {
  return `hook failed: "${hookName(hook)}"`;
}

/** When the failed hook runs again. Undefined if it waits for `wisp resolved`. */
export function retryTime(model: Model, failure: HookFailure): number | undefined {
  return failure.resolved || retriesHooks(model) ? failure.retryAt : undefined;
}

/** Carries out `wisp resolved`. It needs no agent: without `retry`, the hook is recorded as done here. */
export async function resolveUnit(
  change: Change,
  model: Model,
  name: string,
  retry: boolean,
): Promise<Output<'resolveUnit'>> {
  const unit = await requireUnit(change, model, name);
  const { failure } = unit;
  if (!failure) {
    const hint = `Run "wisp status -m ${model.name}" to see which units are.`;
    throw new WispError('refused', `unit "${name}" is not in an error state`, hint);
  }
  if (retry && isLongRun(unit, change.now)) {
    const hint = 'Wait for it to end, or add --no-retry, which kills it and records it as done.';
    throw new WispError(
      'refused',
      `unit "${name}" is already running "${hookName(failure.hook)}" again`,
      hint,
    );
  }
  if (retry) {
    unit.failure = { ...failure, resolved: true, attempts: 0, retryAt: change.now };
    saveUnit(change, model.uuid, unit);
  } else {
    await completeHook(change, model.uuid, unit, failure.hook);
    change.markDue({ kind: 'removal', model: model.uuid });
  }
  const { leaseUntil = Infinity } = (await change.get(presences.key(model.uuid, unit.machine))) ?? {};
  return { hook: hookName(failure.hook), agentLost: leaseUntil <= change.now || undefined };
}

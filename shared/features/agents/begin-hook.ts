import type { Output, Parsed } from '../../contract/api/routes/index.ts';
import { SECOND } from '../../contract/text/duration.ts';
import { isEarlierRun } from '../../contract/values/run-id.ts';
import { type Change, transact } from '../../kernel/change.ts';
import { type Hook, hookName } from '../../records/entities/hook.ts';
import { endsFor } from '../../records/entities/relation.ts';
import { isForced } from '../../records/entities/removal.ts';
import type { AgentToken } from '../../records/entities/token.ts';
import { histories, saveUnit, type Unit } from '../../records/entities/unit.ts';
import { isOpen, unitRemoval } from '../../records/state/lineage.ts';
import { addressOf, isLeader, relationsOf } from '../../records/state/lookups.ts';
import type { ModelState } from '../../records/state/state.ts';
import { loadSurroundings } from '../../records/state/surroundings.ts';
import type { ApiContext } from '../context.ts';
import { recordStatus } from '../hooks/history.ts';
import { followMove } from '../hooks/machine-changes.ts';
import {
  hookBeforeNews,
  nextHook,
  type RemoteSides,
  relationsToEnter,
  withCurrentVersion,
} from '../hooks/next-hook.ts';
import { closeHook, failHook, retryTime } from '../hooks/outcome.ts';
import { addMissingSubordinate } from '../hooks/subordinates.ts';
import { isInRoutineRun, updateStatusDueAt } from '../hooks/update-status.ts';
import { adoptCharm, lacksCharm } from '../hooks/upgrade.ts';
import { mayLead, resign } from '../leadership/leadership.ts';
import { updateStatusInterval } from '../models/hook-options.ts';
import { awaitsProfile } from '../provisioning/profiles.ts';
import { enterRelation } from '../relations/bags.ts';
import { compactCounterparts, readRemoteSide } from '../relations/counterparts/index.ts';
import { dueSecretHook, isMoot } from '../secrets/hooks.ts';
import { isAttachmentMoot } from '../storage/failed-attachment.ts';
import { writeHookCursor } from './key-hints.ts';
import { keysOfEveryHook, prefetchBags, requireOwnUnit, upcomingBags } from './own-unit.ts';
import { answerPoll } from './poll.ts';
import { renewPresence } from './presence.ts';
import { takeSnapshot } from './snapshot.ts';

type Reply = Omit<Output<'beginHook'>, 'poll'>;
type Request = Omit<Parsed<'beginHook'>, 'poll'>;

export async function beginHook(
  context: ApiContext,
  agent: AgentToken,
  request: Parsed<'beginHook'>,
): Promise<Output<'beginHook'>> {
  if (request.poll || request.heartbeat)
    await renewPresence(context, agent, request.poll ?? { listening: true });
  // A request with a poll is a quiet agent's, most likely for update-status, which writes no status history.
  const history = request.poll ? [] : [histories.key(agent.model, request.unit)];
  for (;;) {
    const reply = await transact(context, async (change) => {
      // The poll is answered first, so that a change which the hook does not see still changes the next revision.
      const [poll] = await Promise.all([
        request.poll && answerPoll(context, change, agent, request.poll),
        change.prefetch([...keysOfEveryHook(agent, request.unit), ...history]),
      ]);
      const begun = await beginIn(change, agent, request);
      return begun && { ...begun, poll };
    });
    if (reply) return reply;
  }
}

/** Gives undefined if it made a change that needs no hook. The caller then commits that, and asks again. */
export async function beginIn(
  change: Change,
  agent: AgentToken,
  request: Request,
): Promise<Reply | undefined> {
  const { model, unit } = await requireOwnUnit(change, agent, request.unit);
  if (isLateCopy(unit, request.run)) return {};
  const [{ state }] = await Promise.all([
    loadSurroundings(change, model, unit),
    prefetchBags(change, model, unit),
  ]);
  const address = addressOf(state, unit.machine);
  if (address === undefined || isForced(unitRemoval(state, unit), change.now)) return {};
  const resumes = unit.run?.id === request.run || unit.run?.requeued;
  if (!resumes && (await tidyUp(change, state, unit, address))) return undefined;
  if (lacksCharm(state, unit, request.charm)) return { askAgainInMs: SECOND };
  if (awaitsProfile(state, unit)) return {};
  const reply = await openRun(change, state, unit, request.run, address);
  const mayGoOn = reply.hook && reply.askAgainInMs === undefined;
  return mayGoOn
    ? { ...reply, cursor: writeHookCursor(change, model.uuid, upcomingBags(model, unit)) }
    : reply;
}

/**
 * Whether the request is a delayed copy of one whose hook has run. Taken as new, it would fail the open hook, or begin
 * a hook that the old run's result would then end.
 */
function isLateCopy({ run, lastRun }: Unit, id: string): boolean {
  return id === lastRun?.id || isEarlierRun(id, lastRun?.id) || isEarlierRun(id, run?.id);
}

/** Makes one due change that needs no hook, and says whether it did. `state` is then out of date. */
async function tidyUp(change: Change, state: ModelState, unit: Unit, address: string): Promise<boolean> {
  const model = state.model.uuid;
  const hookless = relationsToEnter(state, unit).find(
    (relation) => endsFor(relation, unit.name).own.implicit,
  );
  if (unit.run) {
    const cause = 'the agent stopped while it ran';
    await failHook(change, model, unit, { hook: unit.run.hook, cause, output: [] });
  } else if (unit.fault) {
    saveUnit(change, model, { ...unit, fault: undefined, idleSince: change.now });
    await recordStatus(change, model, unit.name, { type: 'juju-unit', status: 'idle', message: '' });
  } else if (isLeader(state, unit.name) && !mayLead(state, unit)) {
    await resign(change, model, unit);
  } else if (
    (unit.failure?.hook.kind === 'leader-elected' && !isLeader(state, unit.name)) ||
    isAttachmentMoot(state, unit) ||
    (await isMoot(change, state, unit, unit.failure?.hook))
  ) {
    closeHook(change, model, unit);
    change.markDue({ kind: 'removal', model });
  } else if (hookless) {
    await enterRelation(change, model, unit, hookless, address);
  } else if (!(await followMove(change, state, unit, address))) {
    if (!(await adoptCharm(change, state, unit)) && !(await addMissingSubordinate(change, state, unit)))
      return false;
    // Only a poll tells the agent of a new charm or unit, so it is woken for these changes of its own.
    change.actor = undefined;
  }
  return true;
}

async function openRun(
  change: Change,
  state: ModelState,
  unit: Unit,
  id: string,
  address: string,
): Promise<Reply> {
  if (unit.failure && !unit.run) {
    const retryAt = retryTime(state.model, unit.failure);
    if (retryAt === undefined) return {};
    if (retryAt > change.now) return { askAgainInMs: retryAt - change.now };
  }
  const known = unit.run?.hook ?? unit.failure?.hook ?? hookBeforeNews(state, unit);
  const sides = await readRemoteSides(change, state, unit, known);

  const updateAt = updateStatusDueAt(state, unit);
  const update: Hook | undefined =
    updateAt !== undefined && updateAt <= change.now ? { kind: 'update-status' } : undefined;
  const due = known ?? nextHook(state, unit, sides) ?? (await dueSecretHook(change, state, unit)) ?? update;
  if (!due) return { askAgainInMs: updateAt && updateAt - change.now };
  // update-status runs last, so nothing else is due. That is unknown for a repeated request, whose run is open.
  const isLast = due === update;
  const hook = withCurrentVersion(due, state, unit, sides);
  await enterIfCreated(change, state, unit, hook, address);
  await compactCounterparts(change, state.model.uuid, unit);
  unit.run = { id, hook, startedAt: unit.run?.id === id ? unit.run.startedAt : change.now };
  saveUnit(change, state.model.uuid, unit);
  const message = `running ${hookName(hook)} hook`;
  const [snapshot] = await Promise.all([
    takeSnapshot(change, state, unit, address, hook),
    isInRoutineRun(unit) ||
      recordStatus(change, state.model.uuid, unit.name, { type: 'juju-unit', status: 'executing', message }),
  ]);
  return { hook: snapshot, askAgainInMs: isLast ? updateStatusInterval(state.model) : undefined };
}

async function enterIfCreated(
  change: Change,
  state: ModelState,
  unit: Unit,
  hook: Hook,
  address: string,
): Promise<void> {
  if (hook.kind !== 'created' || unit.relations[hook.relation]) return;
  const relation = state.relations.get(String(hook.relation));
  if (relation) await enterRelation(change, state.model.uuid, unit, relation, address);
}

/** For a hook that is `known` to be next, it reads only the version of the data that the hook is about. */
async function readRemoteSides(
  change: Change,
  state: ModelState,
  unit: Unit,
  known: Hook | undefined,
): Promise<RemoteSides> {
  if (unitRemoval(state, unit) || (known && known.kind !== 'changed')) return new Map();
  const only = known && (known.remoteUnit === undefined ? [] : [known.remoteUnit]);
  const sides = relationsOf(state, unit).flatMap((relation) => {
    const progress = unit.relations[relation.id];
    if (!progress || progress.kind === 'implicit' || !isOpen(state, relation)) return [];
    if (known && known.relation !== relation.id) return [];
    return readRemoteSide(change, state, unit, relation, progress, only).then(
      (side) => [relation.id, side] as const,
    );
  });
  return new Map(await Promise.all(sides));
}

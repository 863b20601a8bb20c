import type { Output, Parsed } from '../api/routes/index.ts';
import { isLeader, mayLead, resign } from '../application/leadership.ts';
import { type Change, transact } from '../controller/change.ts';
import type { Context } from '../controller/context.ts';
import { addressOf } from '../machine/machine.ts';
import { updateStatusInterval } from '../model/hook-options.ts';
import type { ModelState } from '../model/state.ts';
import { enterRelation } from '../relation/bags.ts';
import { endsFor } from '../relation/ends.ts';
import { relationsOf } from '../relation/relation.ts';
import { readRemoteSide } from '../relation/remote-side.ts';
import { fileSeen } from '../relation/seen-pages.ts';
import { dueSecretHook, isMoot } from '../secret/hooks.ts';
import { isOpen, unitRemoval } from '../teardown/lineage.ts';
import { isForced } from '../teardown/removal.ts';
import { SECOND } from '../text/duration.ts';
import { histories, recordStatus } from '../unit/history.ts';
import { type Hook, hookName } from '../unit/hook.ts';
import { nextHook, type RemoteSides, relationsToEnter, withCurrentVersion } from '../unit/next-hook.ts';
import { closeHook, failHook, retryTime } from '../unit/outcome.ts';
import { isEarlierRun } from '../unit/run-id.ts';
import { addMissingSubordinate } from '../unit/subordinates.ts';
import { saveUnit, type Unit } from '../unit/unit.ts';
import { isInRoutineRun, updateStatusDueAt } from '../unit/update-status.ts';
import { adoptCharm, lacksCharm } from '../unit/upgrade.ts';
import type { AgentToken } from '../user/tokens.ts';
import { renewPresence } from './presence.ts';
import { takeSnapshot } from './snapshot.ts';
import { keysOfEveryHook, loadSurroundings, prefetchBags, requireOwnUnit } from './surroundings.ts';

type Reply = Output<'beginHook'>;

export async function beginHook(
  context: Context,
  agent: AgentToken,
  request: Parsed<'beginHook'>,
): Promise<Reply> {
  if (request.heartbeat) await renewPresence(context, agent, true);
  // A heartbeat comes from a quiet agent, whose update-status leaves no history.
  const history = request.heartbeat ? [] : [histories.key(agent.model, request.unit)];
  for (;;) {
    const reply = await transact(context, async (change) => {
      const { model, unit } = await requireOwnUnit(change, agent, request.unit, [
        ...keysOfEveryHook(agent, request.unit),
        ...history,
      ]);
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
      return openRun(change, state, unit, request, address);
    });
    if (reply) return reply;
  }
}

/** Its hook has already run. Taken as new, it would fail the open hook, or begin one that its old result then ends. */
function isLateCopy({ run, lastRun }: Unit, id: string): boolean {
  return id === lastRun?.id || isEarlierRun(id, lastRun?.id) || isEarlierRun(id, run?.id);
}

/** Makes one change that needs no hook, if any is due. It commits alone, and the records are then read again. */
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
    (await isMoot(change, state, unit, unit.failure?.hook))
  ) {
    closeHook(change, model, unit);
    change.wake({ kind: 'removal', model });
  } else if (hookless) {
    await enterRelation(change, model, unit, hookless, address);
  } else {
    return (await adoptCharm(change, state, unit)) || addMissingSubordinate(change, state, unit);
  }
  return true;
}

async function openRun(
  change: Change,
  state: ModelState,
  unit: Unit,
  { run: id, spans }: Parsed<'beginHook'>,
  address: string,
): Promise<Reply> {
  if (unit.failure && !unit.run) {
    const retryAt = retryTime(state.model, unit.failure);
    if (retryAt === undefined) return {};
    if (retryAt > change.now) return { askAgainInMs: retryAt - change.now };
  }
  const sides = await readRemoteSides(change, state, unit);
  const updateAt = updateStatusDueAt(state, unit);
  const update: Hook | undefined =
    updateAt !== undefined && updateAt <= change.now ? { kind: 'update-status' } : undefined;
  const due =
    unit.run?.hook ??
    unit.failure?.hook ??
    nextHook(state, unit, sides) ??
    (await dueSecretHook(change, state, unit)) ??
    update;
  if (!due) return { askAgainInMs: updateAt && updateAt - change.now };
  // Nothing else is due, unless this repeats a request that began the run earlier.
  const isLast = due === update;
  const hook = withCurrentVersion(due, state, unit, sides);
  await enterIfCreated(change, state, unit, hook, address);
  await fileSeen(change, state.model.uuid, unit);
  unit.run = { id, hook, startedAt: unit.run?.id === id ? unit.run.startedAt : change.now };
  saveUnit(change, state.model.uuid, unit);
  const message = `running ${hookName(hook)} hook`;
  const [snapshot] = await Promise.all([
    takeSnapshot(change, state, unit, { hook, address, spans }),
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

async function readRemoteSides(change: Change, state: ModelState, unit: Unit): Promise<RemoteSides> {
  if (unitRemoval(state, unit)) return new Map();
  const sides = relationsOf(state, unit).flatMap((relation) => {
    const progress = unit.relations[relation.id];
    if (!progress || progress.kind === 'implicit' || !isOpen(state, relation)) return [];
    return readRemoteSide(change, state, unit, relation, progress).then(
      (side) => [relation.id, side] as const,
    );
  });
  return new Map(await Promise.all(sides));
}

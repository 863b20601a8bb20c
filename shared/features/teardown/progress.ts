import { hasPods } from '../../clouds/registry.ts';
import type { Output, Parsed } from '../../contract/api/routes/index.ts';
import type { Destruction, Entity } from '../../contract/api/schemas/removal.ts';
import { WispError } from '../../contract/errors.ts';
import { unlessEmpty } from '../../contract/lists.ts';
import { isoTime } from '../../contract/text/words.ts';
import type { Context } from '../../kernel/context.ts';
import { type Model, notFound } from '../../records/entities/model.ts';
import { isForced } from '../../records/entities/removal.ts';
import { isLeftover } from '../../records/entities/resource.ts';
import { dyingEntities, unitRemoval } from '../../records/state/lineage.ts';
import { entitiesOf, type ModelState, type Observation, observeModel } from '../../records/state/state.ts';
import { Blockers } from './blockers.ts';
import { effectsOf } from './effects.ts';
import { describeLeftover, leftoversOf, withLocation } from './leftovers.ts';

// What waiting commands and `why` read.

const LEFTOVERS_LISTED = 100;

export async function explain(
  context: Context,
  model: Model,
  { kind, id }: Parsed<'why'>,
): Promise<Output<'why'>> {
  if (kind !== 'model' && (kind === undefined) !== (id === undefined)) {
    throw new WispError('invalid-request', 'an entity is named by both "kind" and "id"');
  }
  const seen = await observeModel(context, model);
  const entity = kind === undefined || kind === 'model' || id === undefined ? undefined : { kind, id };
  const leftovers = leftoversOf(seen).filter(
    ({ owner }) => !entity || (owner.kind === kind && owner.id === id),
  );
  if (entity && !entitiesOf(seen.state)[entity.kind].has(entity.id) && leftovers.length === 0)
    throw notFound(model, entity.kind, entity.id);
  return {
    ...treesOf(seen, entity),
    leftovers: unlessEmpty(leftovers.slice(0, LEFTOVERS_LISTED)),
    leftoverCount: leftovers.length || undefined,
    troubles: unlessEmpty(await context.troubles()),
  };
}

function treesOf(seen: Observation, entity: Entity | undefined): ReturnType<Blockers['trees']> {
  const blockers = new Blockers(seen);
  if (!entity) return blockers.trees();
  const own = blockers.trees([entity]);
  return own.trees.length > 0 ? own : blockers.trees(unitsTakingWithThem(seen.state, entity));
}

/** A machine or storage instance is not dying until its last unit is gone. Gives those units, if they are all dying. */
function unitsTakingWithThem(state: ModelState, { kind, id }: Entity): Entity[] {
  const attachedTo = kind === 'storage' ? state.storage.get(id)?.unit : undefined;
  const names = kind === 'machine' ? (state.machines.get(id)?.units ?? []) : [attachedTo ?? []].flat();
  const units = names.flatMap((name) => state.units.get(name) ?? []);
  return units.every((unit) => unitRemoval(state, unit))
    ? names.map((name) => ({ kind: 'unit', id: name }))
    : [];
}

export async function removalProgress(
  context: Context,
  model: Model,
  request: string,
): Promise<Output<'removalProgress'>> {
  let seen = await observeModel(context, model);
  // A deleted unit passes its removal to its machine and storage.
  // One reading can miss both, so confirm "done" with a second.
  if (awaited(seen.state, request).length === 0) seen = await observeModel(context, model);
  const { state } = seen;
  const remaining = awaited(state, request);
  const leftovers = [...state.resources.values()].filter(
    (resource) => isLeftover(resource) && resource.removal.requests.includes(request),
  );
  return {
    done: remaining.length === 0,
    remaining: remaining.length,
    causes: new Blockers(seen).rootCauses(remaining),
    leftovers: leftovers
      .slice(0, LEFTOVERS_LISTED)
      .map((each) => describeLeftover(each, model, context.now())),
  };
}

function awaited(state: ModelState, request: string): Entity[] {
  const own = dyingEntities(state).filter(({ removal }) => removal.requests.includes(request));
  if (own.length === 0) return [];
  return effectsOf(state, request).flatMap(({ action, entity }) => (action === 'detach' ? [] : [entity]));
}

export async function reportDestruction(context: Context, model: Model): Promise<Destruction> {
  if (!model.destruction) throw new WispError('not-found', `model "${model.name}" is not being destroyed`);
  const { removal, outcome, blockedAt, attempt, deadline, released } = model.destruction;
  const seen = await observeModel(context, model);
  const { state } = seen;
  // Once force has taken effect, hooks are being skipped, so they are not reported as blockers.
  const forced = isForced(removal, seen.now);
  const underWay = blockedAt === undefined ? 'running' : 'blocked';
  const waitingOn =
    state.units.size + state.relations.size + state.saas.size > 0 && !forced ? 'hooks' : 'cloud';
  const clearing = outcome?.purged ? 'done' : 'purge';
  return {
    model: model.name,
    modelUuid: model.uuid,
    state: outcome ? 'removed' : underWay,
    phase: outcome ? clearing : waitingOn,
    attempt,
    requestedBy: removal.user,
    startedAt: isoTime(removal.since),
    deadline: isoTime(deadline),
    force: removal.forceAt !== undefined,
    forceAt: isoTime(removal.forceAt),
    storage: removal.storage,
    endedAt: isoTime(outcome?.endedAt),
    remaining: {
      applications: state.applications.size,
      units: state.units.size,
      relations: state.relations.size,
      machines: hasPods(model) ? 0 : state.machines.size,
      pods: hasPods(model) ? state.machines.size : undefined,
      storage: state.storage.size,
      saas: state.saas.size,
      offers: state.offers.size,
    },
    causes: forced && state.units.size > 0 ? { blockers: [], omitted: 0 } : new Blockers(seen).rootCauses(),
    leftoverCount: outcome?.leftoverCount ?? 0,
    leftovers: outcome?.leftovers.map(withLocation) ?? [],
    released,
  };
}

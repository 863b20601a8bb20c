import type { Entity } from '../../contract/api/schemas/removal.ts';
import { describeEntity } from '../../contract/health/removal-text.ts';
import { relationName } from '../../contract/values/endpoints.ts';
import type { Change } from '../../kernel/change.ts';
import type { Key } from '../../kernel/store/collection.ts';
import type { EarlierReading } from '../../kernel/store/earlier-reading.ts';
import { MAX_WRITES } from '../../kernel/store/store.ts';
import { annotations } from '../../records/entities/annotations.ts';
import {
  applicationStatuses,
  applications,
  configs,
  descriptions,
  unitOrders,
} from '../../records/entities/application.ts';
import { recordEnd, recordEvent } from '../../records/entities/event.ts';
import { leaderSettings, leaders } from '../../records/entities/leader.ts';
import { shipments } from '../../records/entities/log.ts';
import { connections, machines, presences } from '../../records/entities/machine.ts';
import { discardData, type Model } from '../../records/entities/model.ts';
import { relations } from '../../records/entities/relation.ts';
import { stamps } from '../../records/entities/relation-data.ts';
import { type Removal, strongest } from '../../records/entities/removal.ts';
import {
  isDisposed,
  isLeftover,
  isWanted,
  type Resource,
  resources,
  saveResource,
  toDisposed,
} from '../../records/entities/resource.ts';
import { secretStamps } from '../../records/entities/secret-holder.ts';
import { storages } from '../../records/entities/storage.ts';
import { tokens } from '../../records/entities/token.ts';
import { units } from '../../records/entities/unit.ts';
import { charmResourceFiles } from '../../records/entities/upload.ts';
import type { ModelState } from '../../records/state/state.ts';
import { isDiskVolume } from '../provisioning/attachment.ts';
import { markDisposalDue } from '../provisioning/disposal.ts';
import { makeLeftover } from '../provisioning/leftover.ts';
import { withdraw } from '../relations/bags.ts';
import { doomRelation } from '../relations/ending.ts';
import { applicationHolder, relationHolder, releaseSecrets } from '../secrets/holder-records.ts';
import { deleteOffer, deleteSaas, doomSaas, removeConsumer, unlink } from './remote-steps.ts';
import type { Step } from './step.ts';
import { readsOf } from './step-reads.ts';
import { deleteUnit, detach, doomSubordinate, leaveRelation, skipHooks } from './unit-steps.ts';

/** More transaction items than nearly any step writes. A batch that still overflows is retried with fewer steps. */
const ROOM_FOR_A_STEP = 15;

/** What the steps were planned from. */
export interface Basis {
  state: ModelState;
  reading: EarlierReading;
}

/** Takes as many of the steps as fit in one transaction, and says how many. */
export async function applySteps(change: Change, { state, reading }: Basis, steps: Step[]): Promise<number> {
  const batch = steps.map((step) => ({ step, ...readsOf(state, step) }));
  await change.prefetch(
    batch.flatMap(({ planned, fresh }) => [...planned.filter((key) => !reading.canLend(key)), ...fresh]),
  );
  const disposals: string[] = [];
  let taken = 0;
  for (const { step, planned } of batch) {
    // Steps about one entity write mostly the same records, so two transactions would write those twice.
    const room = step.id === steps[taken - 1]?.id ? ROOM_FOR_A_STEP / 2 : ROOM_FOR_A_STEP;
    if (change.size > MAX_WRITES - room) break;
    reading.lend(change, planned);
    await applyStep(change, state.model, step, disposals);
    taken++;
  }
  markDisposalDue(change, state.model.uuid, disposals);
  return taken;
}

/** Idempotent: does nothing if the step has been taken already. */
async function applyStep(change: Change, model: Model, step: Step, disposals: string[]): Promise<void> {
  switch (step.action) {
    case 'doom-relation':
      return doomRelation(change, model.uuid, step.id, step.removal);
    case 'delete-relation':
      return deleteRelation(change, model, step);
    case 'drop-order':
      return change.delete(unitOrders.key(model.uuid, step.id));
    case 'delete-application':
      return deleteApplication(change, model, step);
    case 'doom-saas':
      return doomSaas(change, model, step);
    case 'delete-saas':
      return deleteSaas(change, model, step);
    case 'drop-consumer':
      return removeConsumer(change, model, step);
    case 'delete-offer':
      return deleteOffer(change, model, step);
    case 'dispose':
      return dispose(change, model, step, disposals);
    case 'force-machine':
      return strengthen(change, machines.key(model.uuid, step.id), step.removal);
    case 'force-storage':
      return strengthen(change, storages.key(model.uuid, step.id), step.removal);
    case 'delete-machine':
      return deleteMachine(change, model, step);
    case 'delete-storage':
      return deleteStorage(change, model, step);
    case 'leave-over':
      return leaveOver(change, model, step);
  }
  const unit = await change.get(units.key(model.uuid, step.id));
  if (!unit || unit.machine !== (step.machine ?? unit.machine)) return;
  const unitStep = { change, model, unit, removal: step.removal };
  switch (step.action) {
    case 'doom-subordinate':
      return doomSubordinate(unitStep);
    case 'withdraw':
      return withdraw(change, model.uuid, unit, step.relation);
    case 'leave-relation':
      return leaveRelation(unitStep, step.relation);
    case 'skip-hooks':
      return skipHooks(unitStep);
    case 'detach':
      return detach(unitStep, step.storage);
    case 'delete-unit':
      return deleteUnit(unitStep);
  }
}

async function strengthen<Value extends { removal?: Removal | undefined }>(
  change: Change,
  key: Key<Value>,
  force: Removal,
): Promise<void> {
  const record = await change.get(key);
  if (record?.removal) change.put(key, { ...record, removal: strongest(record.removal, force) });
}

async function deleteRelation(change: Change, model: Model, { id, removal }: Step): Promise<void> {
  const relation = await change.get(relations.key(model.uuid, id));
  if (!relation) return;
  for (const end of [relation.provider, relation.requirer]) {
    const key = applications.key(model.uuid, end.application);
    const application = await change.get(key);
    if (!application) continue;
    change.put(key, {
      ...application,
      relations: application.relations.filter((other) => other !== relation.id),
    });
  }
  await unlink(change, model.uuid, relation);
  await releaseSecrets(change, model.uuid, relationHolder(id));
  change.delete(relations.key(model.uuid, id));
  change.markDue({ kind: 'relation-data', model: model.uuid, id });
  recordEnd(change, model, removal, { kind: 'relation', id }, `removed (${relationName(relation)})`);
}

async function deleteApplication(change: Change, model: Model, { id, removal }: Step): Promise<void> {
  const application = await change.get(applications.key(model.uuid, id));
  // Another worker may have finished this removal, and the name may have been taken again since.
  if (!application || !(model.destruction || application.removal?.since === removal.since)) return;
  for (const collection of [
    annotations,
    applications,
    applicationStatuses,
    configs,
    descriptions,
    leaders,
    leaderSettings,
    secretStamps,
    stamps,
  ]) {
    change.delete(collection.key(model.uuid, id));
  }
  change.delete(charmResourceFiles.key(model.uuid, id));
  change.markDue({ kind: 'unused-files', model: model.uuid, id });
  await releaseSecrets(change, model.uuid, applicationHolder(application));
  recordEnd(change, model, removal, { kind: 'application', id });
}

/** Starts deleting or releasing a resource. A machine's agent token gets a tombstone, which tells the agent to stop. */
async function dispose(
  change: Change,
  model: Model,
  step: Step & { action: 'dispose' },
  disposals: string[],
): Promise<void> {
  const { id, removal } = step;
  const resource = await change.get(resources.key(model.uuid, id));
  if (!isWanted(resource)) return;
  const goal = (await isKeptInstance(change, model, resource.owner)) ? 'release' : step.goal;
  saveResource(
    change,
    toDisposed(resource, goal === 'release' ? 'releasing' : 'deleting', removal, change.now),
  );
  // If `resource` work may still be creating or attaching the resource, that work starts the disposal when it is done.
  const isAtRest =
    resource.state === 'ready' && !resource.unsettledUntil && !resource.retryAt && !isDiskVolume(resource);
  if (isAtRest) disposals.push(id);
  else change.markDue({ kind: 'resource', model: model.uuid, id });

  recordFateOfData(change, model, resource, goal, removal);
  if (!resource.agentTokenHash) return;
  const token = await change.get(tokens.key(resource.agentTokenHash));
  if (token?.kind !== 'agent') return;
  const tombstone = { at: change.now, keepInstance: goal === 'release' };
  change.put(tokens.key(resource.agentTokenHash), { ...token, tombstone });
}

function recordFateOfData(
  change: Change,
  model: Model,
  { kind, owner, details }: Resource,
  goal: 'delete' | 'release',
  removal: Removal,
): void {
  if (!details || (goal === 'delete' && kind !== 'volume')) return;
  const [type, message] =
    goal === 'release'
      ? (['released', `released with its data, which is at ${details.location}`] as const)
      : (['destroyed', `its data at ${details.location} is being deleted`] as const);
  recordEvent(change, model, removal, { type, entity: owner, message });
}

/** `--keep-instance` may have been added since the plan was made. */
async function isKeptInstance(change: Change, model: Model, owner: Entity): Promise<boolean> {
  if (owner.kind !== 'machine') return false;
  const machine = await change.get(machines.key(model.uuid, owner.id));
  change.guard(machines.key(model.uuid, owner.id));
  return machine?.removal?.keepInstance === true;
}

async function deleteMachine(change: Change, model: Model, step: Step): Promise<void> {
  const machine = await change.get(machines.key(model.uuid, step.id));
  if (!machine) return;
  for (const collection of [machines, presences]) change.delete(collection.key(model.uuid, step.id));
  discardData(
    change,
    model,
    [annotations, connections, shipments].map((collection) => collection.key(model.uuid, step.id)),
  );
  await letGo(change, model, step, { kind: 'machine', id: step.id, pod: machine.pod }, machine.resource);
}

async function deleteStorage(change: Change, model: Model, step: Step): Promise<void> {
  const storage = await change.get(storages.key(model.uuid, step.id));
  if (!storage) return;
  change.delete(storages.key(model.uuid, step.id));
  await letGo(change, model, step, { kind: 'storage', id: step.id }, storage.resource);
}

async function leaveOver(change: Change, model: Model, { id }: Step): Promise<void> {
  const resource = await change.get(resources.key(model.uuid, id));
  if (isDisposed(resource) && !isLeftover(resource)) makeLeftover(change, resource);
}

/** A resource that outlasts its owner becomes a leftover in the same commit, so it is never untracked. */
async function letGo(
  change: Change,
  model: Model,
  { removal }: Step,
  owner: Entity,
  id: string | undefined,
): Promise<void> {
  const resource = id === undefined ? undefined : await change.get(resources.key(model.uuid, id));
  if (isWanted(resource))
    throw new Error(`${describeEntity(owner)} was to be deleted before its "dispose" step`);
  if (resource) makeLeftover(change, resource);
  recordEnd(change, model, removal, owner, resource ? `removed, leaving leftover ${id}` : 'removed');
}

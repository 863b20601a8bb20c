import { hasPods } from '../../clouds/registry.ts';
import { WispError } from '../../contract/errors.ts';
import { LIMITS } from '../../contract/limits.ts';
import { groupBy } from '../../contract/lists.ts';
import type { UnitRange } from '../../contract/names.ts';
import { counted } from '../../contract/text/words.ts';
import { type Change, transact } from '../../kernel/change.ts';
import type { WorkKey } from '../../kernel/marks.ts';
import { MAX_WRITES } from '../../kernel/store/store.ts';
import {
  type Application,
  applications,
  readDescription,
  type UnitOrder,
  unitOrders,
} from '../../records/entities/application.ts';
import { machines } from '../../records/entities/machine.ts';
import { beingRemoved, type Model, models, notFound } from '../../records/entities/model.ts';
import { takeNumbers } from '../../records/entities/sequences.ts';
import { newUnit } from '../../records/entities/unit.ts';
import type { WorkerContext } from '../context.ts';
import { placeUnit } from '../hooks/place.ts';
import { placeOnHosts } from '../hosts/placement.ts';
import { addMachine } from '../machines/add-machine.ts';
import { attachStorage } from '../storage/attachments.ts';
import { checkHosts } from '../storage/directives.ts';
import { agentCanMount } from '../storage/mounting.ts';
import { growScale, type UnitRequest } from './scale.ts';

/** Transaction items: for a unit with a new machine, for each storage instance, and kept for the request itself. */
const ITEMS_PER_UNIT = 5;
const ITEMS_PER_STORAGE = 3;
const ITEMS_RESERVED = 6;

/** Accepts all of the units or none. Those that do not fit in this transaction go to the worker as a `UnitOrder`. */
export async function orderUnits(
  change: Change,
  model: Model,
  application: Application,
  request: UnitRequest,
): Promise<UnitRange> {
  const { count } = request;
  if (hasPods(model)) {
    checkFirst(application, request, application.scale?.units ?? 0);
    await checkStorage(change, model, application, 1, []);
    return growScale(change, model, application, request);
  }
  checkRequest(application, request);
  await checkPlacements(change, model, request.to);
  if (count === 0) return { first: 0, count };
  const first = await takeNumbers(change, model.uuid, `unit#${application.name}`, count);
  checkFirst(application, request, first);
  const id = change.context.newId();
  const order: UnitOrder = {
    id,
    application: application.name,
    next: first,
    count,
    placements: [...(await placeOnHosts(change, model, count, request.to))],
  };
  await checkStorage(change, model, application, count, order.placements);
  if (request.attachStorage.length > 0)
    await addOrderedUnit(change, model, application, order, request.attachStorage);
  await fillWhatFits(change, model, application, order);
  if (order.count > 0) {
    change.put(unitOrders.key(model.uuid, id), order);
    change.markDue({ kind: 'unit-order', model: model.uuid, id });
  }
  return { first, count };
}

export function fillUnitOrder(context: WorkerContext, work: WorkKey): Promise<number | undefined> {
  return transact(context, async (change) => {
    const key = unitOrders.key(work.model, work.id);
    const [order, model] = await Promise.all([change.get(key), change.get(models.key(work.model))]);
    if (!order || !model) return undefined;
    const applicationKey = applications.key(model.uuid, order.application);
    const application = await change.get(applicationKey);
    // The removal of the application or model deletes the order.
    if (!application || application.removal || model.destruction) return undefined;
    change.guard(models.key(model.uuid));
    change.guard(applicationKey);
    await fillWhatFits(change, model, application, order);
    if (order.count > 0) change.put(key, order);
    else change.delete(key);
    return order.count > 0 ? change.now : undefined;
  });
}

export function hasRoomForUnit(change: Change, application: Application): boolean {
  const instances = application.storage.reduce((sum, directive) => sum + directive.count, 0);
  return change.size <= MAX_WRITES - ITEMS_RESERVED - ITEMS_PER_UNIT - ITEMS_PER_STORAGE * instances;
}

async function fillWhatFits(
  change: Change,
  model: Model,
  application: Application,
  order: UnitOrder,
): Promise<void> {
  while (order.count > 0 && hasRoomForUnit(change, application))
    await addOrderedUnit(change, model, application, order, []);
}

async function addOrderedUnit(
  change: Change,
  model: Model,
  application: Application,
  order: UnitOrder,
  existingStorage: string[],
): Promise<void> {
  const placement = order.placements.shift();
  const placed = placement === undefined ? undefined : await change.get(machines.key(model.uuid, placement));
  // A machine that has gone since the order was accepted is replaced, so the order is still filled.
  const machine = placed && !placed.removal ? placed : await addMachine(change, model, application);
  const unit = newUnit(application, `${application.name}/${order.next}`, machine.id, change.now);
  for (const id of existingStorage) await attachStorage(change, model, unit, id);
  await placeUnit(change, model, application, machine, unit);
  order.next++;
  order.count--;
}

function checkFirst({ name }: Application, { first: expected }: UnitRequest, first: number): void {
  if (expected === undefined || expected === first) return;
  throw new WispError(
    'already-exists',
    `the next unit of "${name}" is number ${first}, not ${expected}`,
    'Another command has changed its units.',
  );
}

function checkRequest(application: Application, { count, to, attachStorage }: UnitRequest): void {
  if (application.subordinate && (count > 0 || to.length > 0 || application.constraints)) {
    throw new WispError(
      'invalid-request',
      `"${application.name}" is a subordinate, so it takes no units, placement or constraints of its own`,
      "Integrate it with another application: it gets a unit beside each of that one's.",
    );
  }
  if (to.length > count) {
    const cause = `${counted(to.length, 'placement')} given for ${counted(count, 'unit')}`;
    throw new WispError('invalid-request', cause, 'Name at most one machine for each unit.');
  }
  if (attachStorage.length > 0 && count !== 1) {
    throw new WispError('invalid-request', 'existing storage can be attached to exactly one new unit');
  }
}

/** Throws unless every machine that these units would be on can have their storage. */
async function checkStorage(
  change: Change,
  model: Model,
  { name, storage }: Application,
  count: number,
  placements: string[],
): Promise<void> {
  if (storage.length === 0) return;
  const placed = await Promise.all(placements.map((id) => change.get(machines.key(model.uuid, id))));
  const added = count > placements.length ? [{ mounts: agentCanMount(change.context, model) }] : [];
  const hosts = [...placed.filter((machine) => machine !== undefined), ...added];
  await checkHosts(change, model, (await readDescription(change, model, name)).storage, storage, hosts);
}

async function checkPlacements(change: Change, model: Model, placements: string[]): Promise<void> {
  await change.prefetch(placements.map((id) => machines.key(model.uuid, id)));
  for (const [id, { length }] of groupBy(placements, (id) => id)) {
    const machine = await change.get(machines.key(model.uuid, id));
    if (!machine) throw notFound(model, 'machine', id);
    if (machine.removal) throw beingRemoved(model, 'machine', id);
    if (machine.units.length + length > LIMITS.unitsPerMachine) {
      throw new WispError('too-large', `machine ${id} would have more than ${LIMITS.unitsPerMachine} units`);
    }
  }
}

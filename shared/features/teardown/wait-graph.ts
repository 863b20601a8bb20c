import type { Blocker, Entity } from '../../contract/api/schemas/removal.ts';
import { describeEntity } from '../../contract/health/removal-text.ts';
import { groupBy } from '../../contract/lists.ts';
import { applicationOf } from '../../contract/names.ts';
import { isoTime, listed } from '../../contract/text/words.ts';
import { isPeer, relationName } from '../../contract/values/endpoints.ts';
import type { Hook } from '../../records/entities/hook.ts';
import { type Removal, strongest } from '../../records/entities/removal.ts';
import { isDisposed } from '../../records/entities/resource.ts';
import { isPersistent } from '../../records/entities/storage.ts';
import type { Unit } from '../../records/entities/unit.ts';
import {
  applicationRemoval,
  dyingEntities,
  machineRemoval,
  modelRemoval,
  offerRemoval,
  relationRemoval,
  saasRemoval,
  storageRemoval,
  unitRemoval,
} from '../../records/state/lineage.ts';
import { machineEntity } from '../../records/state/lookups.ts';
import type { Observation } from '../../records/state/state.ts';
import { detachingHooks, leavingHooks, outstandingHooks, teardownHooks } from '../hooks/teardown-hooks.ts';
import { type Cause, cloudCause, hostCause, remoteCause, unitCause } from './causes.ts';
import { owesRelationHooks, owesStorageHooks } from './plan.ts';
import { command } from './remedies.ts';
import { mustTell, untoldSaas } from './remote-plan.ts';

export interface WaitNode {
  blocker: Blocker;
  waitsFor: WaitNode[];
  /**
   * For a relation: the dying SAAS that has the same cause,
   * since it tells the offering side of all its relations at once.
   */
  echoes?: string | undefined;
}

/** What waits for what. An entity has a node while it is dying, or while it holds up something that is. */
export class WaitGraph {
  readonly #seen: Observation;
  readonly #nodes = new Map<string, WaitNode | undefined>();
  readonly #unitsOfApplication: Map<string, Unit[]>;
  readonly #unitsInRelation: Map<string, { unit: Unit }[]>;

  constructor(seen: Observation) {
    this.#seen = seen;
    const units = [...seen.state.units.values()];
    const memberships = units.flatMap((unit) =>
      Object.keys(unit.relations).map((relation) => ({ unit, relation })),
    );
    this.#unitsOfApplication = groupBy(units, (unit) => applicationOf(unit.name));
    this.#unitsInRelation = groupBy(memberships, ({ relation }) => relation);
  }

  /** The nodes of these entities or, for the model or without any, those that no other node waits for. */
  roots(entities?: Entity[]): WaitNode[] {
    const { state } = this.#seen;
    if (entities)
      return entities.flatMap((entity) => (entity.kind === 'model' ? this.roots() : this.#of([entity])));
    if (modelRemoval(state)) return this.#of([{ kind: 'model', id: state.model.name }]);
    const storage = [...state.storage.keys()].map((id): Entity => ({ kind: 'storage', id }));
    const all = [...new Set(this.#of([...dyingEntities(state).map(({ entity }) => entity), ...storage]))];
    const awaited = new Set(all.flatMap((node) => node.waitsFor));
    return all.filter((node) => !awaited.has(node));
  }

  #of(entities: Entity[]): WaitNode[] {
    return entities.flatMap((entity) => {
      const key = `${entity.kind} ${entity.id}`;
      if (!this.#nodes.has(key)) this.#nodes.set(key, this.#build(entity));
      return this.#nodes.get(key) ?? [];
    });
  }

  #named(kind: Entity['kind'], ids: Iterable<string | number>): WaitNode[] {
    return this.#of([...ids].map((id) => ({ kind, id: String(id) })));
  }

  #build(entity: Entity): WaitNode | undefined {
    switch (entity.kind) {
      case 'model':
        return this.#model(entity);
      case 'application':
        return this.#application(entity);
      case 'relation':
        return this.#relation(entity);
      case 'machine':
        return this.#machine(entity);
      case 'storage':
        return this.#storage(entity);
      case 'saas':
        return this.#saas(entity);
      case 'offer':
        return this.#offer(entity);
      case 'unit':
        return this.#unit(entity);
    }
  }

  #model(entity: Entity): WaitNode | undefined {
    const { state } = this.#seen;
    const removal = modelRemoval(state);
    const waitsFor = [
      ...this.#named('application', state.applications.keys()),
      ...this.#named('saas', state.saas.keys()),
      ...this.#named('offer', state.offers.keys()),
      ...this.#named('relation', state.relations.keys()),
      ...this.#named('storage', state.storage.keys()),
      ...this.#named('machine', state.machines.keys()),
    ];
    return (
      removal && this.#node(entity, removal, waitsFor, this.#cloud(state.model.resource ?? '', removal), [])
    );
  }

  #application(entity: Entity): WaitNode | undefined {
    const { state } = this.#seen;
    const application = state.applications.get(entity.id);
    const removal = application && applicationRemoval(state, entity.id);
    if (!removal) return undefined;
    const units = (this.#unitsOfApplication.get(entity.id) ?? []).map(({ name }) => name);
    const waitsFor = [...this.#named('unit', units), ...this.#named('relation', application.relations)];
    return this.#node(entity, removal, waitsFor);
  }

  #relation(entity: Entity): WaitNode | undefined {
    const { state } = this.#seen;
    const relation = state.relations.get(entity.id);
    const removal = relation && relationRemoval(state, relation);
    if (!removal) return undefined;
    const members = (this.#unitsInRelation.get(entity.id) ?? []).map(({ unit }) => unit);
    const owing = members.filter((unit) => owesRelationHooks(unit, relation.id)).map(({ name }) => name);
    // A dying application's peer relation is forced with the application, so it gets no `--force` command of its own.
    const forcing =
      isPeer(relation) && applicationRemoval(state, relation.provider.application) ? [] : undefined;
    const untold = untoldSaas(state, relation, this.#seen.now);
    const cause = untold && remoteCause(untold, removal.since);
    const node = this.#node(entity, removal, this.#named('unit', owing), cause, forcing);
    node.echoes = untold && saasRemoval(state, untold) && untold.name;
    node.blocker.message = `${node.blocker.message} (${relationName(relation)})`;
    return node;
  }

  #saas(entity: Entity): WaitNode | undefined {
    const { state, now } = this.#seen;
    const saas = state.saas.get(entity.id);
    const removal = saas && saasRemoval(state, saas);
    if (!removal) return undefined;
    const cause = mustTell(saas, removal, now) ? remoteCause(saas, removal.since) : undefined;
    return this.#node(entity, removal, this.#named('relation', saas.relations), cause);
  }

  /** An offer waits for nobody. */
  #offer(entity: Entity): WaitNode | undefined {
    const offer = this.#seen.state.offers.get(entity.id);
    const removal = offer && offerRemoval(this.#seen.state, offer);
    return removal && this.#node(entity, removal, [], undefined, []);
  }

  #machine(entity: Entity): WaitNode | undefined {
    const { state } = this.#seen;
    const machine = state.machines.get(entity.id);
    const removal = machine && machineRemoval(state, machine);
    if (!removal) return undefined;
    return this.#node(
      machineEntity(state, entity.id),
      removal,
      this.#named('unit', machine.units),
      this.#cloud(machine.resource, removal),
    );
  }

  #storage(entity: Entity): WaitNode | undefined {
    const { state } = this.#seen;
    const storage = state.storage.get(entity.id);
    if (!storage) return undefined;
    const unit = state.units.get(storage.unit ?? '');
    const dying = storageRemoval(state, storage);
    const removal = strongest(dying, unit?.storage[entity.id]?.detaching);
    if (!removal) return undefined;
    const keep = dying?.storage === 'release' && isPersistent(storage) ? ['--no-destroy'] : [];
    const forcing = command(
      this.#seen,
      dying ? 'remove-storage' : 'detach-storage',
      entity.id,
      '--force',
      ...keep,
    );
    const waitsFor = this.#named('unit', unit ? [unit.name] : []);
    return this.#node(entity, removal, waitsFor, this.#cloud(storage.resource ?? '', removal), [forcing]);
  }

  #unit(entity: Entity): WaitNode | undefined {
    const { state } = this.#seen;
    const unit = state.units.get(entity.id);
    if (!unit) return undefined;
    const removal = unitRemoval(state, unit);
    if (!removal) return this.#survivor(entity, unit);
    const owed = outstandingHooks(unit, teardownHooks);
    const cause = owed.length > 0 ? unitCause(this.#seen, unit, owed, removal.since) : undefined;
    return this.#node(entity, removal, this.#named('unit', unit.subordinates), cause);
  }

  /**
   * A unit that stays, but owes hooks to a dying relation or detaching storage.
   * The `--force` commands name those, not the unit.
   */
  #survivor(entity: Entity, unit: Unit): WaitNode | undefined {
    const { state } = this.#seen;
    const relations = Object.keys(unit.relations).flatMap((id) => {
      const relation = state.relations.get(id);
      const removal = relation && owesRelationHooks(unit, relation.id) && relationRemoval(state, relation);
      const hooksOf = ({ relations: { [id]: progress } }: Unit): Hook[] =>
        progress ? leavingHooks(Number(id), progress) : [];
      return removal
        ? [{ removal, hooksOf, forcing: command(this.#seen, 'remove-relation', id, '--force') }]
        : [];
    });
    const storage = Object.entries(unit.storage).flatMap(([id, { detaching: removal }]) => {
      const forcing = command(this.#seen, 'detach-storage', id, '--force');
      const hooksOf = (later: Unit): Hook[] => detachingHooks(later, id);
      return removal && owesStorageHooks(unit, id) ? [{ removal, hooksOf, forcing }] : [];
    });
    const debts = [...storage, ...relations];
    const removal = strongest(...debts.map((debt) => debt.removal));
    if (!removal) return undefined;
    const owed = outstandingHooks(unit, (later) => debts.flatMap(({ hooksOf }) => hooksOf(later)));
    const forcing = debts.map((debt) => debt.forcing);
    return this.#node(entity, removal, [], unitCause(this.#seen, unit, owed, removal.since), forcing);
  }

  #cloud(id: string, removal: Removal): Cause | undefined {
    const resource = this.#seen.state.resources.get(id);
    if (!isDisposed(resource)) return undefined;
    const cause = hostCause(this.#seen, resource) ?? cloudCause(resource, this.#seen.now);
    return { ...cause, 'forced-at': isoTime(removal.abandonAt) };
  }

  #node(
    entity: Entity,
    removal: Removal,
    waitsFor: WaitNode[],
    cause?: Cause,
    forcing = [command(this.#seen, `remove-${entity.kind}`, entity.id, '--force')],
  ): WaitNode {
    const { model } = this.#seen.state;
    const names = waitsFor.map(({ blocker }) => describeEntity(blocker.entity));
    const message = names.length > 0 ? `waiting for ${listed(names)}` : 'about to be removed';
    const { commands, ...rest } = cause ?? {
      reason: 'waiting',
      message,
      since: isoTime(removal.since),
      commands: [],
    };
    const whole =
      model.destruction && (cause || entity.kind === 'model')
        ? [`wisp destroy-model ${model.name} --force`]
        : [];
    const forced = removal.forceAt !== undefined;
    return {
      blocker: {
        entity,
        'forced-at': isoTime(removal.forceAt),
        ...rest,
        commands: forced ? commands : [...commands, ...forcing, ...whole],
      },
      waitsFor,
    };
  }
}

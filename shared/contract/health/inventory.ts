// A model's status as lists of its entities, each with its health.
import type {
  ApplicationStatus,
  LeftoverStatus,
  MachineStatus,
  OfferStatus,
  RelationStatus,
  SaasStatus,
  StatusFacts,
  StorageStatus,
  UnitStatus,
} from '../api/schemas/status.ts';
import { groupBy } from '../lists.ts';
import { compareNames } from '../text/order.ts';
import { counted } from '../text/words.ts';
import {
  blockerHealth,
  type Health,
  healthOf,
  leftoverHealth,
  needsAttention,
  severityOrder,
  unitHealth,
  worstFirst,
} from './health.ts';

interface Thing<Kind extends string, Status> {
  kind: Kind;
  id: string;
  health: Health;
  status: Status;
}

export type Unit = Thing<'unit', UnitStatus> & { application: string; machine: string | undefined };
export type Application = Thing<'application', ApplicationStatus> & { units: Unit[] };
export type Saas = Thing<'saas', SaasStatus>;
export type Offer = Thing<'offer', OfferStatus>;
export type Machine = Thing<'machine', MachineStatus>;
/** `provider` and `requirer` name applications or SAAS, or else a consumer of an offer. */
export type Relation = Thing<'relation', RelationStatus> & { provider: string; requirer: string };
export type Storage = Thing<'storage', StorageStatus>;
export type Leftover = Thing<'leftover', LeftoverStatus>;
export type Member = Unit | Application | Saas | Offer | Machine | Relation | Storage | Leftover;

export interface Inventory {
  status: StatusFacts;
  applications: Application[];
  units: Unit[];
  saas: Saas[];
  offers: Offer[];
  machines: Machine[];
  relations: Relation[];
  storage: Storage[];
  leftovers: Leftover[];
}

export function takeInventory(status: StatusFacts): Inventory {
  const now = Date.parse(status.controller.timestamp);
  const holdUps = new Map(
    status.blockers.map((blocker) => [
      `${blocker.entity.kind} ${blocker.entity.id}`,
      blockerHealth(blocker, now),
    ]),
  );
  /** Lists one kind of entity. One that blocks a removal takes its blocker's health, if that is worse than its own. */
  function list<Kind extends string, Status>(
    kind: Kind,
    records: Record<string, Status> | undefined,
    judge: (status: Status, id: string) => Health,
  ): Thing<Kind, Status>[] {
    return Object.entries(records ?? {})
      .sort(([left], [right]) => compareNames(left, right))
      .map(([id, each]) => ({
        kind,
        id,
        health: worseIfUrgent(judge(each, id), holdUps.get(`${kind} ${id}`)),
        status: each,
      }));
  }

  const units = list('unit', unitsOf(status), unitHealth).map(
    (unit): Unit => ({ ...unit, application: unit.id.replace(/\/.*/, ''), machine: unit.status.machine }),
  );
  const byApplication = groupBy(units, ({ application }) => application);
  // A leader can set its application's status to active while a unit is blocked, so the worst unit counts too.
  const applications = list('application', status.applications, (application, id) =>
    worseIfUrgent(
      healthOf(application['application-status']),
      worstFirst(byApplication.get(id) ?? [])[0]?.health,
    ),
  );
  const relations = list(
    'relation',
    Object.fromEntries(status.relations.map((each) => [each.id, each])),
    relationHealth,
  );
  return {
    status,
    units,
    applications: applications.map((each) => ({ ...each, units: byApplication.get(each.id) ?? [] })),
    saas: list('saas', status['application-endpoints'], saasHealth),
    offers: list('offer', status.offers, offerHealth),
    machines: list('machine', status.machines, machineHealth),
    relations: relations.map((each) => ({
      ...each,
      provider: each.status.provider.replace(/:.*/, ''),
      requirer: each.status.requirer.replace(/:.*/, ''),
    })),
    storage: list('storage', status.storage?.storage, (each) =>
      healthOf({ ...each.status, life: each.life }),
    ),
    leftovers: list('leftover', status.leftovers, leftoverHealth),
  };
}

export function membersOf(inventory: Inventory): Member[] {
  const { applications, saas, offers, machines, units, relations, storage, leftovers } = inventory;
  return [...applications, ...saas, ...offers, ...machines, ...units, ...relations, ...storage, ...leftovers];
}

function worseIfUrgent(own: Health, other: Health | undefined): Health {
  return other && needsAttention(other) && severityOrder(other, own) < 0 ? other : own;
}

/** Every unit by name, with each subordinate on its principal's machine. */
function unitsOf({ applications }: StatusFacts): Record<string, UnitStatus> {
  const principals = Object.values(applications).flatMap(({ units = {} }) => Object.entries(units));
  const subordinates = principals.flatMap(([, { subordinates: all = {}, machine }]) =>
    Object.entries(all).map(([name, unit]) => [name, { ...unit, machine }]),
  );
  return Object.fromEntries([...principals, ...subordinates]);
}

function relationHealth({ status = 'joined', message, life }: RelationStatus): Health {
  return healthOf({ current: status, message, life });
}

/** A terminated SAAS needs attention, since it stays until someone removes it. */
function saasHealth(saas: SaasStatus): Health {
  const health = healthOf(saas['application-status']);
  return health.label === 'terminated' ? { ...health, tone: 'blocked' } : health;
}

function offerHealth(offer: OfferStatus): Health {
  const stale = offer['stale-consumer-count'];
  if (offer.life === 'dying') return { tone: 'leaving', label: 'removing' };
  if (stale)
    return { tone: 'blocked', label: 'stale', message: `${counted(stale, 'consumer')} stopped polling` };
  return offer['active-connected-count'] > 0
    ? { tone: 'ok', label: 'in use' }
    : { tone: 'unknown', label: 'unused' };
}

function machineHealth(machine: MachineStatus): Health {
  const { 'machine-status': instance, 'modification-status': firewall, 'juju-status': agent } = machine;
  const fault = [instance, agent, firewall ?? []]
    .flat()
    .map(healthOf)
    .find(({ tone }) => tone === 'fault');
  return fault ?? healthOf(agent);
}

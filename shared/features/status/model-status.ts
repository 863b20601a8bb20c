import { hasPods } from '../../clouds/registry.ts';
import type {
  ApplicationStatus,
  ModelStatus,
  StatusFacts,
  UnitStatus,
} from '../../contract/api/schemas/status.ts';
import { leftoverStatus } from '../../contract/health/health.ts';
import { groupBy, unlessEmpty } from '../../contract/lists.ts';
import { applicationOf } from '../../contract/names.ts';
import { compareNames } from '../../contract/text/order.ts';
import { isoTime } from '../../contract/text/words.ts';
import { formatPort } from '../../contract/values/ports.ts';
import { JUJU_VERSION } from '../../contract/version.ts';
import type { Application } from '../../records/entities/application.ts';
import { describeRelation, endsFor } from '../../records/entities/relation.ts';
import { isWanted } from '../../records/entities/resource.ts';
import type { Unit } from '../../records/entities/unit.ts';
import { applicationRemoval, relationRemoval } from '../../records/state/lineage.ts';
import { isLeader, publicAddressOf } from '../../records/state/lookups.ts';
import { type Observation, ownResource } from '../../records/state/state.ts';
import { Blockers } from '../teardown/blockers.ts';
import { leftoversOf } from '../teardown/leftovers.ts';
import { charmStatus, upgradingFrom } from './charm-status.ts';
import { machineStatus } from './cloud-status.ts';
import { reportHealth } from './health-report.ts';
import { podStatus, scaleStatus } from './pod-status.ts';
import { offerStatus, saasStatus } from './remote-status.ts';
import { isOverdue, modelStanding } from './standing.ts';
import { storageStatus } from './storage-status.ts';
import { agentStatus, applicationStatus, workloadStatus } from './unit-status.ts';

export function modelStatus(seen: Observation, troubles: string[]): ModelStatus {
  const { state, now } = seen;
  const { model } = state;
  const unitsOf = groupBy(
    [...state.units.values()].sort((left, right) => compareNames(left.name, right.name)),
    (unit) => applicationOf(unit.name),
  );
  const causes = new Blockers(seen).rootCauses();
  const machines = hasPods(model) ? [] : [...state.machines.values()];
  const storage = section(state.storage, (each) => storageStatus(seen, each));
  const leftovers = new Map(leftoversOf(seen).map((leftover) => [leftover.id, leftover]));
  const own = ownResource(state);
  const status: StatusFacts = {
    model: {
      name: model.name,
      type: hasPods(model) ? 'caas' : 'iaas',
      cloud: model.cloud,
      region: model.region,
      version: JUJU_VERSION,
      'model-status': modelStanding(model, troubles, now, causes.blockers.length + causes.omitted),
      'deadline-passed': isOverdue(model, now) || undefined,
      'provisioning-error': isWanted(own) ? own.lastError : undefined,
    },
    machines: Object.fromEntries(machines.map((machine) => [machine.id, machineStatus(seen, machine)])),
    applications: Object.fromEntries(
      [...state.applications].map(([name, application]) => [
        name,
        describeApplication(seen, application, unitsOf.get(name) ?? []),
      ]),
    ),
    'application-endpoints': section(state.saas, (saas) => saasStatus(state, saas)),
    offers: section(state.offers, (offer) => offerStatus(seen, offer)),
    relations: [...state.relations.values()]
      .sort((left, right) => left.id - right.id)
      .map((relation) => describeRelation(relation, relationRemoval(state, relation) !== undefined)),
    storage: storage && { storage },
    blockers: causes.blockers,
    'blockers-omitted': causes.omitted || undefined,
    leftovers: section(leftovers, leftoverStatus),
    controller: { timestamp: isoTime(now), troubles: unlessEmpty(troubles) },
  };
  return { ...status, health: reportHealth(status) };
}

/** Juju leaves out a section that is empty. */
function section<Value, Shown>(
  records: Map<string, Value>,
  show: (record: Value) => Shown,
): Record<string, Shown> | undefined {
  return records.size > 0
    ? Object.fromEntries([...records].map(([name, record]) => [name, show(record)]))
    : undefined;
}

function describeApplication(seen: Observation, application: Application, units: Unit[]): ApplicationStatus {
  const { state } = seen;
  const { name, subordinate } = application;
  const ties = application.relations.flatMap((id) => {
    const relation = state.relations.get(String(id));
    return relation ? [{ relation, ...endsFor(relation, `${name}/0`) }] : [];
  });
  const byEndpoint = [...groupBy(ties, ({ own }) => own.endpoint)].map(([endpoint, related]) => [
    endpoint,
    related.map(({ relation, remote }) => ({
      'related-application': remote.application,
      interface: relation.interface,
      scope: relation.scope,
    })),
  ]);
  const principals = ties.filter(
    ({ relation, remote }) => relation.scope === 'container' && !remote.subordinate,
  );
  const versioned = units.filter((unit) => unit.workloadVersion);
  return {
    ...charmStatus(application),
    exposed: application.exposed !== undefined,
    'exposed-endpoints': application.exposed,
    life: applicationRemoval(state, name) ? 'dying' : undefined,
    'application-status': applicationStatus(seen, application, units),
    relations: ties.length > 0 ? Object.fromEntries(byEndpoint) : undefined,
    'subordinate-to': subordinate
      ? [...new Set(principals.map(({ remote }) => remote.application))]
      : undefined,
    units: subordinate ? undefined : describeUnits(seen, units),
    version: (versioned.find((unit) => isLeader(state, unit.name)) ?? versioned[0])?.workloadVersion,
    ...scaleStatus(seen, application, units),
  };
}

function describeUnits(seen: Observation, units: Unit[]): Record<string, UnitStatus> | undefined {
  const { state } = seen;
  const describe = (unit: Unit): UnitStatus => ({
    'workload-status': workloadStatus(seen, unit),
    'juju-status': agentStatus(seen, unit),
    'upgrading-from': upgradingFrom(state, unit),
    leader: isLeader(state, unit.name) || undefined,
    'open-ports': unit.ports?.map(formatPort),
    'public-address': publicAddressOf(state, unit.machine),
    machine: unit.principal === undefined ? unit.machine : undefined,
    subordinates: describeUnits(
      seen,
      unit.subordinates.flatMap((name) => state.units.get(name) ?? []),
    ),
    ...podStatus(seen, unit),
  });
  return units.length > 0 ? Object.fromEntries(units.map((unit) => [unit.name, describe(unit)])) : undefined;
}

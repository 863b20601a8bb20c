import { providerOf } from '../../clouds/registry.ts';
import type { ApplicationStatus, UnitStatus } from '../../contract/api/schemas/status.ts';
import type { Application } from '../../records/entities/application.ts';
import { isWanted } from '../../records/entities/resource.ts';
import type { Unit } from '../../records/entities/unit.ts';
import { applicationRemoval } from '../../records/state/lineage.ts';
import { resourceOfMachine } from '../../records/state/lookups.ts';
import type { Observation } from '../../records/state/state.ts';
import { scaleObstacle } from '../applications/pod-units.ts';
import { applicationStatus, workloadStatus } from './unit-status.ts';

// How status differs on Kubernetes.

/** Status shows no machines here, so a unit whose agent has never polled says itself what it waits for. */
export function podStatus(seen: Observation, unit: Unit): Partial<UnitStatus> {
  const { state } = seen;
  const resource = resourceOfMachine(state, unit.machine);
  const { pods } = providerOf(state.model);
  if (!pods || !resource?.seat) return {};

  const workload = workloadStatus(seen, unit);
  if (state.presence.get(unit.machine)?.heardAt === undefined) {
    workload.message = resource.lastError ?? `waiting for its pod; see "${pods.inspectCommand(resource)}"`;
  }
  const address = resource.details?.address;
  return {
    machine: undefined,
    'public-address': undefined,
    'provider-id': resource.seat.name,
    address,
    'provisioning-error': isWanted(resource) ? resource.lastError : undefined,
    'workload-status': workload,
  };
}

export function scaleStatus(
  seen: Observation,
  application: Application,
  units: Unit[],
): Partial<ApplicationStatus> {
  if (!application.scale) return {};
  if (applicationRemoval(seen.state, application.name)) return { scale: 0 };
  const status = applicationStatus(seen, application, units);
  const obstacle = scaleObstacle(seen.state, application);
  if (obstacle) status.message = status.message ? `${status.message} (${obstacle})` : obstacle;
  return { scale: application.scale.units, 'application-status': status };
}

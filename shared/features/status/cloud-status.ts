import type { MachineStatus, StatusInfo } from '../../contract/api/schemas/status.ts';
import type { Machine } from '../../records/entities/machine.ts';
import { isWanted, type Resource } from '../../records/entities/resource.ts';
import { machineRemoval } from '../../records/state/lineage.ts';
import { lostSince } from '../../records/state/lookups.ts';
import type { Observation } from '../../records/state/state.ts';
import { AGENT_SILENT, statusInfo } from './unit-status.ts';

export function machineStatus(seen: Observation, machine: Machine): MachineStatus {
  const resource = seen.state.resources.get(machine.resource);
  const { address, publicAddress, hardware, zone, agentPid, location, login } = resource?.details ?? {};
  const others = (machine.addresses ?? []).map((each) => each.address);
  return {
    'juju-status': machineAgentStatus(seen, machine, resource),
    'machine-status': instanceStatus(machine, resource),
    'modification-status': firewallStatus(resource),
    'instance-id': machine.enrolled
      ? `manual:${login?.replace(/^.*@/, '') ?? ''}`
      : resource?.details
        ? (resource.details.instanceId ?? resource.id)
        : 'pending',
    'ssh-login': login,
    base: describeBase(machine.base),
    constraints: machine.constraints,
    hardware: hardware && `${hardware} availability-zone=${zone}`,
    hostname: address,
    'dns-name': publicAddress ?? address,
    'ip-addresses':
      address === undefined ? undefined : [...new Set([publicAddress ?? address, address, ...others])],
    'agent-pid': agentPid,
    directory: agentPid === undefined ? undefined : location,
  };
}

export function describeBase(base: string | undefined): MachineStatus['base'] {
  const [name, channel] = base?.split('@') ?? [];
  return name && channel ? { name, channel } : undefined;
}

function machineAgentStatus(seen: Observation, machine: Machine, resource?: Resource): StatusInfo {
  const { state, now } = seen;
  const dying = machineRemoval(state, machine) !== undefined;
  if (!isWanted(resource)) return statusInfo('stopped', '', resource?.since ?? now, dying);
  const lostAt = lostSince(seen, machine.id);
  if (lostAt !== undefined) return statusInfo('down', AGENT_SILENT, lostAt, dying);
  if (resource.state !== 'ready') return statusInfo('pending', '', machine.createdAt, dying);
  const heard = state.presence.get(machine.id)?.heardAt !== undefined;
  const message = !heard && resource.firstBootUntil ? 'waiting for its first boot to install the agent' : '';
  return statusInfo(heard ? 'started' : 'pending', message, resource.createdAt, dying);
}

function instanceStatus(machine: Machine, resource: Resource | undefined): StatusInfo {
  if (!resource) return statusInfo('unknown', 'gone from the cloud', machine.createdAt);
  const { lastError, since } = resource;
  if (lastError) return statusInfo(isWanted(resource) ? 'provisioning error' : 'error', lastError, since);
  switch (resource.state) {
    case 'ready':
      return statusInfo('running', firewallStatus(resource)?.message, resource.createdAt);
    case 'deleting':
      return statusInfo('running', 'being deleted', since);
    case 'releasing':
      return statusInfo('running', 'being released', since);
    default:
      return statusInfo('pending', undefined, since);
  }
}

function firewallStatus(resource: Resource | undefined): StatusInfo | undefined {
  const error = resource?.state === 'ready' ? resource.firewall?.error : undefined;
  return error ? { current: 'error', message: `cannot update its firewall: ${error}` } : undefined;
}

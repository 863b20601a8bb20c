import type { Observation } from '../../model/state.ts';
import type { Cause } from '../../teardown/causes.ts';
import { formatDuration } from '../../text/duration.ts';
import { isoTime } from '../../text/words.ts';
import type { ResourceDetails } from '../cloud.ts';
import type { Resource } from '../resource.ts';

/** Why an enrolled host has not let go, when all that it waits for is its agent. */
export function hostCause({ now, settings }: Observation, resource: Resource): Cause | undefined {
  const { kind, details, lastError, goalSince } = resource;
  const awaited = awaitedOfAgent(resource);
  if (!awaited || !details || lastError) return undefined;
  const isLate = now - goalSince >= settings['agent-lost-after'];
  const late = isLate ? `, and has not answered for ${formatDuration(now - goalSince)}` : '';
  const onHost = sudoOn(details);
  return {
    reason: isLate ? 'agent-lost' : 'cloud-deleting',
    message: awaited + late,
    since: isoTime(goalSince),
    commands: kind === 'machine' ? [`${onHost} ${startScript(details)}`, `${onHost} wisp release-host`] : [],
  };
}

/** Undefined unless its removal is up to the agent of an enrolled host. */
export function awaitedOfAgent({ cloudType, kind, goal, details }: Resource): string | undefined {
  if (cloudType !== 'manual' || !details || (kind === 'volume' && goal !== 'delete')) return undefined;
  const task = kind === 'machine' ? 'uninstall itself' : `delete ${details.location}`;
  return `the agent on ${details.address} is yet to ${task}`;
}

/** What comes before a command that is to run as root on an enrolled host. */
export function sudoOn({ login }: ResourceDetails): string {
  return login === 'localhost' || login === '127.0.0.1' ? 'sudo' : `ssh ssh://${login} sudo`;
}

/** The command that runs an enrolled host's agent. */
export function startScript({ location }: ResourceDetails): string {
  return `sh ${location.slice(location.indexOf('/'))}/start`;
}

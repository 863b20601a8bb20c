import type { IncomingMessage } from 'node:http';
import { decodePath, splitTarget } from '../http.ts';

export const SCHEDULER_SERVICE = 'Scheduler';

/** Scheduler names its operation by method and path, and spreads the input over the path, query and body. */
export function schedulerCall(
  request: IncomingMessage,
  body: object,
): { target: string; input: object } | undefined {
  const { path, query } = splitTarget(request);
  const { groupName, ScheduleGroup, ...rest } = Object.fromEntries(new URLSearchParams(query));
  const [, name] = /^\/schedules\/([^/]+)$/.exec(path) ?? [];
  const Name = name && decodePath(name);
  const call = (operation: string, input: object): { target: string; input: object } => ({
    target: `${SCHEDULER_SERVICE}.${operation}`,
    input,
  });
  if (Name && request.method === 'POST') return call('CreateSchedule', { ...body, Name });
  if (Name && request.method === 'DELETE') return call('DeleteSchedule', { Name, GroupName: groupName });
  if (path === '/schedules' && request.method === 'GET') {
    return call('ListSchedules', { ...rest, GroupName: ScheduleGroup });
  }
  return undefined;
}

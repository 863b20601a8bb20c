import type { RouteName } from '../../../shared/contract/api/routes/index.ts';
import { type ErrorCode, WispError } from '../../../shared/contract/errors.ts';
import type { HostDisk } from '../../../shared/contract/stack/wiring.ts';
import type { NamedRoute } from '../call.ts';
import type { Middleware } from './exchange.ts';

/** What would use up the room that a full disk keeps for removals. */
const TAKES_ROOM: ReadonlySet<RouteName> = new Set([
  'startUpload',
  'deploy',
  'refresh',
  'addUnits',
  'addUnitWithMachine',
  'addMachines',
  'addStorage',
  'runAction',
  'runCommand',
  'shipLog',
] as const);

/** Keeps what room a full disk has for removals. */
export function room(route: NamedRoute): Middleware {
  return { before: ({ context: { wisp, caller } }) => rationRoom(wisp, route, caller.user !== undefined) };
}

/** Any other change by a user is small, and may be what a removal waits for: `resolved`, or a new credential. */
async function rationRoom(disk: HostDisk, route: NamedRoute, byUser: boolean): Promise<void> {
  if (TAKES_ROOM.has(route.name)) {
    // An agent keeps its lines, and sends them again, only if it is told to come back.
    const trouble = await diskError(disk, byUser ? 'refused' : 'busy');
    if (trouble) throw trouble;
  } else if (byUser && route.method !== 'GET') {
    await disk.makeRoom();
  }
}

export async function diskError(disk: HostDisk, code: ErrorCode): Promise<WispError | undefined> {
  const [trouble] = await disk.troubles();
  return trouble === undefined ? undefined : new WispError(code, trouble);
}

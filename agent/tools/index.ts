import { messageOf } from '../../shared/contract/errors.ts';
import { own } from '../../shared/contract/lists.ts';
import { quote } from '../../shared/contract/text/words.ts';
import type { HookContext } from '../context/context.ts';
import { FORMATS } from '../printing/formats.ts';
import { ACTION_TOOLS } from './action.ts';
import { resourceGet } from './charm-resource.ts';
import { credentialGet } from './credential.ts';
import { leaderGet, leaderSet } from './leader.ts';
import { networkGet } from './network.ts';
import { closePort, openedPorts, openPort } from './ports.ts';
import { jujuReboot } from './reboot.ts';
import { relationGet, relationIds, relationList, relationModelGet, relationSet } from './relation.ts';
import { RETIRED_TOOLS } from './retired.ts';
import { SECRET_TOOLS } from './secret.ts';
import { stateDelete, stateGet, stateSet } from './state.ts';
import { applicationVersionSet, statusGet, statusSet } from './status.ts';
import { storageAdd, storageGet, storageList } from './storage.ts';
import { parseCall, type Tool, type ToolCall, UsageError } from './tool.ts';
import { configGet, goalState, isLeader, jujuLog, unitGet } from './unit.ts';

export const TOOLS: Record<string, Tool> = {
  ...ACTION_TOOLS,
  ...RETIRED_TOOLS,
  'application-version-set': applicationVersionSet,
  'close-port': closePort,
  'config-get': configGet,
  'credential-get': credentialGet,
  'goal-state': goalState,
  'is-leader': isLeader,
  'juju-log': jujuLog,
  'juju-reboot': jujuReboot,
  'leader-get': leaderGet,
  'leader-set': leaderSet,
  'network-get': networkGet,
  'open-port': openPort,
  'opened-ports': openedPorts,
  'relation-get': relationGet,
  'relation-ids': relationIds,
  'relation-list': relationList,
  'relation-model-get': relationModelGet,
  'relation-set': relationSet,
  'resource-get': resourceGet,
  ...SECRET_TOOLS,
  'state-delete': stateDelete,
  'state-get': stateGet,
  'state-set': stateSet,
  'status-get': statusGet,
  'status-set': statusSet,
  'storage-add': storageAdd,
  'storage-get': storageGet,
  'storage-list': storageList,
  'unit-get': unitGet,
};

export interface ToolRequest extends Pick<ToolCall, 'args' | 'readFile'> {
  name: string;
}

/** The text goes to standard output when the code is 0, and otherwise to standard error. */
export interface ToolReply {
  code: number;
  text: string;
  /** The caller's file that takes the place of standard output. */
  path?: string | undefined;
}

export async function callTool(
  context: HookContext,
  { name, args, readFile }: ToolRequest,
): Promise<ToolReply> {
  try {
    const tool = own(TOOLS, name);
    if (!tool) throw new UsageError(`${quote(name)} is not a hook tool`);
    const call = parseCall(tool, args);
    if (call.flags.has('help'))
      return { code: 0, text: `Usage: ${name} ${tool.usage}\n${tool.help?.(context) ?? ''}` };
    const asked = call.values.get('format');
    const format = asked === undefined ? (tool.print ?? FORMATS.smart) : own(FORMATS, asked);
    if (!format) throw new UsageError(`unknown format ${quote(asked)} (use smart, json or yaml)`);
    const value = await tool.run(context, { ...call, readFile });
    return {
      code: 0,
      text: value === undefined ? '' : format(value),
      path: call.values.get('output') || undefined,
    };
  } catch (error) {
    return { code: error instanceof UsageError ? 2 : 1, text: `ERROR ${messageOf(error)}\n` };
  }
}

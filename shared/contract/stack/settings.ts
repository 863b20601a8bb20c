import { WispError } from '../errors.ts';
import { formatDuration, parseDuration, SECOND } from '../text/duration.ts';

/** The stack's settings. Each is a duration, a template parameter and a Lambda variable; empty means the default. */
export const CONTROLLER_SETTINGS = {
  'agent-poll-interval': {
    parameter: 'AgentPollInterval',
    variable: 'WISP_AGENT_POLL_INTERVAL',
    minimum: 100,
    description: 'How often a quiet agent polls without its WebSocket. Default: 30s on AWS, 1s locally.',
  },
  'agent-quiet-interval': {
    parameter: 'AgentQuietInterval',
    variable: 'WISP_AGENT_QUIET_INTERVAL',
    minimum: 100,
    description:
      'How often a quiet agent is heard from with its WebSocket, which delays its being lost. Default: 5m30s on AWS, 15s locally, at most half of a given agent-lost-after.',
  },
  'agent-lost-after': {
    parameter: 'AgentLostAfter',
    variable: 'WISP_AGENT_LOST_AFTER',
    minimum: SECOND,
    description: 'How long an agent may be silent before it is lost. Default: four polls, at least 1m.',
  },
  'leader-lease': {
    parameter: 'LeaderLease',
    variable: 'WISP_LEADER_LEASE',
    minimum: SECOND,
    description:
      'How long a silent leader keeps leading, at most agent-lost-after. Default: 55s, or a given agent-lost-after.',
  },
  'offer-poll-interval': {
    parameter: 'OfferPollInterval',
    variable: 'WISP_OFFER_POLL_INTERVAL',
    minimum: SECOND,
    description: 'How often a quiet remote controller is polled. Default: 1m on AWS, 5s locally.',
  },
  'destroy-timeout': {
    parameter: 'DestroyTimeout',
    variable: 'WISP_DESTROY_TIMEOUT',
    minimum: SECOND,
    description: 'The deadline of destroy-model without --force. Default: 30m.',
  },
  'force-destroy-timeout': {
    parameter: 'ForceDestroyTimeout',
    variable: 'WISP_FORCE_DESTROY_TIMEOUT',
    minimum: 0,
    description: 'The deadline of destroy-model with --force. Default: 10m.',
  },
  'force-grace': {
    parameter: 'ForceGrace',
    variable: 'WISP_FORCE_GRACE',
    minimum: 0,
    description: 'How long --force lets teardown hooks run. Default: 1m.',
  },
} as const;

export type ControllerSettingName = keyof typeof CONTROLLER_SETTINGS;

/** It is empty on AWS. It turns on the `local` cloud and names its directory. */
export const LOCAL_CLOUD_SETTING = {
  parameter: 'LocalCloudDirectory',
  variable: 'WISP_LOCAL_CLOUD',
} as const;

export const ISOLATION_SETTING = {
  parameter: 'LocalIsolation',
  variable: 'WISP_LOCAL_ISOLATION',
  values: ['namespaces', 'none'],
  description:
    'Whether new machines of the local cloud are sandboxes (namespaces), or run hooks with your rights (none). Default: namespaces.',
} as const;

/** Every setting, in milliseconds. */
export type ControllerSettings = Record<ControllerSettingName, number>;

export function isControllerSetting(name: string): name is ControllerSettingName {
  return Object.hasOwn(CONTROLLER_SETTINGS, name);
}

export function parseControllerSetting(name: string, text: string): number {
  if (!isControllerSetting(name)) {
    const known = Object.keys(CONTROLLER_SETTINGS).join(', ');
    throw new WispError(
      'invalid-request',
      `unknown setting ${JSON.stringify(name)}`,
      `Use one of: ${known}.`,
    );
  }
  const value = parseDuration(text);
  const { minimum } = CONTROLLER_SETTINGS[name];
  if (value < minimum) {
    throw new WispError('invalid-request', `${name} must be at least ${formatDuration(minimum)}`);
  }
  return value;
}

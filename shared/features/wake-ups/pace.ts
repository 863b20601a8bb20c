// When an agent polls, and when one that does not is lost. An agent is "listening" while its WebSocket is open.

import type { ControllerSettings } from '../../contract/stack/settings.ts';
import type { Pace } from '../../contract/values/pace.ts';

const FASTEST_PACE = 200;
/**
 * Hooks also count as heartbeats,
 * but an agent still polls once in this many quiet intervals, in case a wake-up was lost.
 */
const HEARTBEATS_PER_POLL = 6;

/** `quietFor` is the time since the agent's poll last showed a change. */
export function paceOf(settings: ControllerSettings, listening: boolean, quietFor: number): Pace {
  const { 'agent-poll-interval': usual, 'agent-quiet-interval': quiet } = settings;
  // One change tends to bring the next, so polls are quick after one and slow down as things stay quiet.
  const slowed = Math.round(Math.max(FASTEST_PACE, usual / 15, quietFor / 4));
  if (!listening) return { pollInMs: Math.min(slowed, usual) };
  if (slowed <= quiet) return { pollInMs: slowed };
  return { pollInMs: quiet, pollWithinMs: Math.min(slowed, HEARTBEATS_PER_POLL * quiet) };
}

/** How long after a heartbeat its agent is lost, and its units' leadership may be taken. */
export function presenceMs(settings: ControllerSettings, listening: boolean): number {
  const whenQuiet = listening ? settings['agent-quiet-interval'] + graceFor(settings) : 0;
  return Math.max(settings['agent-lost-after'], whenQuiet);
}

/** How late the heartbeat of a listening agent may be. */
export function graceFor(settings: ControllerSettings): number {
  return settings['agent-lost-after'] / 2;
}

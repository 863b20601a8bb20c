import * as z from 'zod';
import type { Route } from '../route.ts';
import { empty, textMap, timestamp } from '../schemas/common.ts';
import { inRun } from '../schemas/hook.ts';
import { openedPorts } from '../schemas/ports.ts';

const settings = textMap(z.string());
const goals = z.record(z.string(), z.object({ status: z.string(), since: timestamp }));

/** Data that few hooks need. It is left out of a hook's snapshot, and fetched when a hook tool asks for it. */
export const hookToolRoutes = {
  neighbourPorts: {
    method: 'GET',
    path: '/v1/agent/runs/{run}/neighbour-ports',
    access: 'agent',
    action: "read the machine's ports",
    description: "The ports that the machine's other units have opened.",
    input: z.strictObject(inRun),
    output: z.object({ units: z.record(z.string(), openedPorts) }),
  },
  goalState: {
    method: 'GET',
    path: '/v1/agent/runs/{run}/goal-state',
    access: 'agent',
    action: 'read the goal state',
    description: "The application's units, and by endpoint the related applications and their units.",
    input: z.strictObject(inRun),
    output: z.object({ units: goals, relations: z.record(z.string(), goals) }),
  },
  relationModel: {
    method: 'GET',
    path: '/v1/agent/runs/{run}/relation-model',
    access: 'agent',
    action: "read a relation's model",
    description: 'For agents of 0.1.0 that are still running. Later ones find it in the snapshot.',
    input: z.strictObject({ ...inRun, relationId: z.coerce.number().int().min(0) }),
    output: z.object({ uuid: z.string() }),
  },
  cloudSpec: {
    method: 'GET',
    path: '/v1/agent/runs/{run}/cloud',
    access: 'agent',
    action: 'access cloud credentials',
    description: "The model's cloud and its stored credential, for a trusted application.",
    input: z.strictObject(inRun),
    output: z.object({
      name: z.string(),
      type: z.string(),
      region: z.string().optional(),
      endpoint: z.string().optional(),
      caCertificate: z.string().optional(),
      credential: z.object({ authType: z.string(), attributes: z.record(z.string(), z.string()) }).optional(),
    }),
  },
  readCharmState: {
    method: 'GET',
    path: '/v1/agent/runs/{run}/state',
    access: 'agent',
    action: "read the unit's state",
    input: z.strictObject(inRun),
    output: z.object({ state: settings }),
  },
  readLeaderSettings: {
    method: 'GET',
    path: '/v1/agent/runs/{run}/leader-settings',
    access: 'agent',
    action: 'read leadership settings',
    input: z.strictObject(inRun),
    output: z.object({ settings }),
  },
  setLeaderSettings: {
    method: 'PUT',
    path: '/v1/agent/runs/{run}/leader-settings',
    access: 'agent',
    action: 'write leadership settings',
    description: 'Takes effect at once. Keys that are not named stay, and an empty value deletes its key.',
    input: z.strictObject({ ...inRun, changes: settings }),
    output: z.object({ settings }),
  },
  requeueHook: {
    method: 'PUT',
    path: '/v1/agent/runs/{run}/requeued',
    access: 'agent',
    action: 'queue the hook again',
    description:
      "Before a reboot. The unit's next run is this hook again, and this run does not count as failed.",
    input: z.strictObject(inRun),
    output: empty,
  },
} as const satisfies Record<string, Route>;

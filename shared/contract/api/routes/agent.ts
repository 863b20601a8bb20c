import * as z from 'zod';
import { applicationName, unitName } from '../../names.ts';
import type { Route } from '../route.ts';
import { empty, message, sha256 } from '../schemas/common.ts';
import {
  applicationStatusReport,
  begunHook,
  hookLog,
  hookResult,
  inRun,
  logLine,
  nextRun,
  pollReply,
  pollRequest,
  relationData,
  settableStatus,
} from '../schemas/hook.ts';
import { machineReport } from '../schemas/machine-report.ts';

/** The token names the machine. A unit that is not on it is `not-found`, and a run that is over is `refused`. */
export const agentRoutes = {
  poll: {
    method: 'POST',
    path: '/v1/agent/poll',
    access: 'agent',
    action: 'poll',
    description:
      "Renews the machine's presence and leadership. It still answers a removed agent. An agent that is " +
      '`listening` on the WebSocket at `socketUrl` is asked to poll less often.',
    input: pollRequest,
    output: pollReply,
  },
  reportMachine: {
    method: 'PUT',
    path: '/v1/agent/machine',
    access: 'agent',
    action: 'report the machine',
    description:
      'Send it before the first hook, and whenever it changes. After a new `boot` each unit runs start again. A machine ' +
      'that loses its address takes another of these, and its units publish that and run config-changed.',
    input: machineReport,
    output: empty,
  },
  charmUrl: {
    method: 'GET',
    path: '/v1/agent/charm',
    access: 'agent',
    action: 'fetch charm',
    input: z.strictObject({ unit: unitName }),
    output: z.object({ url: z.string() }),
  },
  beginHook: {
    method: 'POST',
    path: '/v1/agent/runs',
    access: 'agent',
    action: 'start a hook',
    description:
      "Starts the unit's next hook, and clears its fault. With no hook due, ask again when the unit's " +
      'revision changes or after `askAgainInMs`. Starting a new run while another is open fails the ' +
      'open one. A hook that comes with `askAgainInMs` is the last one due: after it succeeds, wait as if ' +
      'there had been none. ' +
      "A `run` that differs from the unit's latest only by lower last eight digits is a late copy, and starts nothing. " +
      '`charm` is the hash of the charm on disk: no hook starts while a poll would name another. ' +
      'With `poll`, the request is also a poll, which is answered before the hook begins. ' +
      '`heartbeat` only renews the presence of a listening agent. ' +
      'The members of a large relation come as `memberSpans`.',
    // Unknown fields are ignored. An agent of 0.1.0 sends one until its first poll after the controller's upgrade, and
    // a refusal would show its unit as failed.
    input: z.object({
      ...inRun,
      charm: sha256.optional(),
      poll: pollRequest.optional(),
      heartbeat: z.boolean().optional(),
    }),
    output: begunHook.extend({ poll: pollReply.optional() }),
  },
  finishHook: {
    method: 'POST',
    path: '/v1/agent/runs/{run}/result',
    access: 'agent',
    action: 'finish a hook',
    description:
      'Ends a run. Writes that the controller cannot accept fail the hook, and `rejected` says why. ' +
      "`log` has the unit's last lines. With `next`, the same commit may begin the unit's next hook, and the reply's `next` is " +
      'then what `beginHook` would answer. If no hook is due, its `revision` is what polls show until one may be.',
    input: z.strictObject({
      ...inRun,
      result: hookResult,
      log: hookLog.optional(),
      next: nextRun.optional(),
    }),
    output: z.object({
      rejected: z.string().optional(),
      next: begunHook.extend({ revision: z.string().optional() }).optional(),
    }),
  },
  setStatus: {
    method: 'PUT',
    path: '/v1/agent/runs/{run}/status',
    access: 'agent',
    action: 'set status',
    description: 'Takes effect at once, whether or not the hook goes on to succeed.',
    input: z.strictObject({ ...inRun, application: z.boolean(), status: settableStatus, message }),
    output: empty,
  },
  applicationStatus: {
    method: 'GET',
    path: '/v1/agent/runs/{run}/application-status',
    access: 'agent',
    action: 'read application status',
    input: z.strictObject(inRun),
    output: applicationStatusReport,
  },
  readRelationData: {
    method: 'GET',
    path: '/v1/agent/runs/{run}/relation-data',
    access: 'agent',
    action: 'read relation data',
    input: z.strictObject({
      ...inRun,
      relationId: z.coerce.number().int().min(0),
      owner: z.union([unitName, applicationName]),
    }),
    output: z.object({ data: relationData }),
  },
  reportFault: {
    method: 'PUT',
    path: '/v1/agent/fault',
    access: 'agent',
    action: 'report a fault',
    description: 'Says that the agent runs but cannot serve this unit.',
    input: z.strictObject({ unit: unitName, message }),
    output: empty,
  },
  shipLog: {
    method: 'POST',
    path: '/v1/agent/log',
    access: 'agent',
    action: 'ship the log',
    description:
      'Send one batch at a time. Sending the last `batch` again stores nothing. A line may name only a unit of ' +
      "this machine. A `time` before the machine's previous line, or in the future, is replaced by that of its " +
      "arrival. Lines beyond a unit's rate are dropped.",
    input: z.strictObject({ batch: z.uuid(), lines: z.array(logLine).min(1) }),
    output: empty,
  },
} as const satisfies Record<string, Route>;

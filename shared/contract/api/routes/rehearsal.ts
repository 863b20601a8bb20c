import * as z from 'zod';
import { LIMITS } from '../../limits.ts';
import type { Route } from '../route.ts';
import { errorBody, inModel } from '../schemas/common.ts';

/** The routes that a dry run may include. Their handlers change only the table, so their writes can be discarded. */
export const REHEARSED_ROUTES = [
  'addOffer',
  'addUnitWithMachine',
  'addUnits',
  'annotate',
  'consume',
  'deploy',
  'expose',
  'grantOffer',
  'integrate',
  'refresh',
  'remove',
  'setConfig',
  'setConstraints',
  'setTrust',
] as const;
export type RehearsedRoute = (typeof REHEARSED_ROUTES)[number];

/** A placeholder for the id of the machine that an earlier request of the same dry run makes. */
export function machineOfRequest(index: number): string {
  return `$${index}`;
}

export const rehearsalRoutes = {
  rehearse: {
    method: 'POST',
    path: '/v1/models/{model}/rehearsals',
    access: 'write',
    action: 'make a dry run',
    description:
      'Answers each request as its own route would, after those before it, and stores nothing. One that is refused ' +
      'does not stop the rest. In `to` and `id`, "$N" stands for the machine that request N makes, counting from 0.',
    input: z.strictObject({
      ...inModel,
      uploads: z
        .array(z.uuid())
        .max(LIMITS.rehearsedRequests * (1 + LIMITS.resourcesPerCharm))
        .default([])
        .describe('Made-up ids, each of which stands for an upload that has arrived.'),
      requests: z
        .array(
          z.strictObject({
            route: z.enum(REHEARSED_ROUTES).describe('An operation id.'),
            input: z.record(z.string(), z.unknown()).describe('The fields of its path and its body.'),
          }),
        )
        .max(LIMITS.rehearsedRequests, `a dry run has at most ${LIMITS.rehearsedRequests} changes`),
    }),
    output: z.object({ answers: z.array(z.union([errorBody, z.object({ output: z.unknown() })])) }),
  },
} as const satisfies Record<string, Route>;

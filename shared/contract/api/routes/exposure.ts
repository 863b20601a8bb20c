import * as z from 'zod';
import { LIMITS } from '../../limits.ts';
import { applicationName, endpointName } from '../../names.ts';
import type { Route } from '../route.ts';
import { empty, inModel } from '../schemas/common.ts';
import { cidr } from '../schemas/exposure.ts';

const ofEndpoints = {
  ...inModel,
  application: applicationName,
  /** An empty list means every endpoint. */
  endpoints: z.array(endpointName).max(LIMITS.pageSize).default([]),
};

export const exposureRoutes = {
  expose: {
    method: 'POST',
    path: '/v1/models/{model}/applications/{application}/expose',
    access: 'write',
    action: 'expose',
    description:
      'Replaces the CIDRs of these endpoints, and keeps those of the others. No CIDRs means everyone.',
    input: z.strictObject({ ...ofEndpoints, cidrs: z.array(cidr).default([]) }),
    output: empty,
  },
  unexpose: {
    method: 'POST',
    path: '/v1/models/{model}/applications/{application}/unexpose',
    access: 'write',
    action: 'unexpose',
    input: z.strictObject(ofEndpoints),
    output: empty,
  },
} as const satisfies Record<string, Route>;

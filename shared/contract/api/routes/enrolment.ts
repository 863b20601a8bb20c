import * as z from 'zod';
import type { Route } from '../route.ts';
import { empty, sha256 } from '../schemas/common.ts';

export const enrolmentRoutes = {
  enrol: {
    method: 'POST',
    path: '/v1/agent/enrolment',
    access: 'registration',
    action: 'enrol',
    description:
      "Trades the single-use token from an instance's user data for an agent's token, which the instance draws " +
      'itself and names by its SHA-256 hash. Only the same trade may be repeated.',
    input: z.strictObject({ tokenHash: sha256 }),
    output: empty,
  },
} as const satisfies Record<string, Route>;

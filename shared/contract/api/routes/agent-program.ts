import * as z from 'zod';
import type { Route } from '../route.ts';
import { sha256 } from '../schemas/common.ts';

export const agentProgramRoutes = {
  agentProgram: {
    method: 'GET',
    path: '/v1/agent/program',
    access: 'agent',
    action: 'fetch the agent',
    description: "The agent's one file, compressed and in base64. The hash is that of the file itself.",
    input: z.strictObject({}),
    output: z.object({ gzip: z.string(), sha256 }),
  },
} as const satisfies Record<string, Route>;

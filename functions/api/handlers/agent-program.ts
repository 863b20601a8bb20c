import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { agentProgramRoutes } from '../../../shared/contract/api/routes/agent-program.ts';
import type { Handlers } from '../call.ts';

export const agentProgramHandlers: Handlers<keyof typeof agentProgramRoutes> = {
  // The build puts the answer beside the function, so that no other request pays for loading it.
  agentProgram: async () =>
    JSON.parse(await readFile(join(process.env.LAMBDA_TASK_ROOT ?? '', 'agent-program.json'), 'utf8')),
};

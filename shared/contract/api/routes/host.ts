import * as z from 'zod';
import { HOST } from '../../host-paths.ts';
import { baseName } from '../../names.ts';
import type { Route } from '../route.ts';
import { configValue, empty, inModel, message, sha256, textMap } from '../schemas/common.ts';

// A host's name and directory appear in commands that are suggested to other users, so they may hold nothing that a
// shell or ssh would act on.
const hostText = z.string().regex(/^[\w[:][\w.@:[\]-]{0,399}$/, 'expected a host name or address');
const directory = z.string().regex(new RegExp(`^${HOST.machines}/\\w[\\w-]{0,63}$`));

export const hostRoutes = {
  addHost: {
    method: 'POST',
    path: '/v1/models/{model}/hosts',
    access: 'write',
    action: 'enrol the host',
    description:
      'Adds a machine for a host on which the client then installs the agent, with a token that it has made. A dry run gives no `machine`.',
    input: z.strictObject({
      ...inModel,
      address: hostText,
      /** `[user@]host[:port]` */
      login: hostText,
      directory,
      base: baseName.optional(),
      /** Whether root on the host may mount. If not, its storage is in plain directories. */
      mounts: z.boolean().default(true),
      tokenHash: sha256,
      dryRun: z.boolean().optional(),
    }),
    output: z.object({
      machine: z.string().optional(),
      modelName: z.string(),
      modelUuid: z.string(),
      nodeDownloadUrl: z.string(),
      site: textMap(configValue)
        .optional()
        .describe("The model's settings for proxies, mirrors and packages."),
    }),
  },
  confirmRemoval: {
    method: 'POST',
    path: '/v1/agent/removed',
    access: 'agent',
    action: 'confirm a removal',
    description:
      'The agent of an enrolled host says which volumes it has deleted, that it has uninstalled itself, or why it cannot. A removed agent may call it.',
    input: z.strictObject({
      machine: z.boolean().default(false),
      volumes: z.array(z.string().max(100)).max(1000).default([]),
      fault: message.optional(),
    }),
    output: empty,
  },
} as const satisfies Record<string, Route>;

import * as z from 'zod';
import { applicationName } from '../../names.ts';
import type { Route } from '../route.ts';
import { inModel } from '../schemas/common.ts';
import { removalPlan } from '../schemas/removal.ts';
import { teardownRoutes } from './teardown.ts';

const { force, noWait, dryRun } = teardownRoutes.remove.input.shape;

export const kubernetesRoutes = {
  scaleApplication: {
    method: 'POST',
    path: '/v1/models/{model}/applications/{application}/scale',
    access: 'write',
    action: 'scale application',
    description: 'Only on Kubernetes. The highest units go first, and their numbers are used again.',
    input: z.strictObject({
      ...inModel,
      application: applicationName,
      scale: z.union([z.strictObject({ to: z.int().min(0) }), z.strictObject({ by: z.int() })]),
      destroyStorage: z.boolean().default(false),
      force,
      noWait,
      dryRun,
    }),
    output: z.object({
      previous: z.int(),
      scale: z.int(),
      removal: z.string().optional().describe('Follows the units that go, as it does after a removal.'),
      plan: removalPlan,
    }),
  },
  admitPod: {
    method: 'POST',
    path: '/v1/agent/pod',
    access: 'public',
    reachesCloud: true,
    action: 'admit pod',
    description:
      "`proof` is a service account token that is bound to the pod. If the model's cluster vouches for it, the pod gets its own unit's credential, and the unit is set up again.",
    input: z.strictObject({ model: z.uuid(), proof: z.string().min(1).max(20_000) }),
    output: z.object({
      apiUrl: z.string(),
      caCert: z.string().optional(),
      token: z.string(),
      controllerUuid: z.string(),
      modelUuid: z.string(),
      machine: z.string(),
    }),
  },
} as const satisfies Record<string, Route>;

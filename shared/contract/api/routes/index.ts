import type * as z from 'zod';
import { agentRoutes } from './agent.ts';
import { agentProgramRoutes } from './agent-program.ts';
import { applicationRoutes } from './application.ts';
import { charmResourceAgentRoutes, charmRoutes } from './charm.ts';
import { cloudRoutes } from './cloud.ts';
import { controllerRoutes } from './controller.ts';
import { enrolmentRoutes } from './enrolment.ts';
import { exposureRoutes } from './exposure.ts';
import { hookToolRoutes } from './hook-tool.ts';
import { hostRoutes } from './host.ts';
import { kubernetesRoutes } from './kubernetes.ts';
import { layoutRoutes } from './layout.ts';
import { modelRoutes } from './model.ts';
import { offerRoutes } from './offer.ts';
import { rehearsalRoutes } from './rehearsal.ts';
import { remoteRoutes } from './remote.ts';
import { hookSecretRoutes, secretRoutes } from './secret.ts';
import { storagePoolRoutes } from './storage-pool.ts';
import { taskRoutes } from './task.ts';
import { teardownRoutes } from './teardown.ts';

export const routes = {
  ...controllerRoutes,
  ...cloudRoutes,
  ...modelRoutes,
  ...applicationRoutes,
  ...storagePoolRoutes,
  ...charmRoutes,
  ...exposureRoutes,
  ...layoutRoutes,
  ...rehearsalRoutes,
  ...taskRoutes,
  ...kubernetesRoutes,
  ...teardownRoutes,
  ...offerRoutes,
  ...secretRoutes,
  ...remoteRoutes,
  ...hostRoutes,
  ...agentProgramRoutes,
  ...charmResourceAgentRoutes,
  ...agentRoutes,
  ...hookToolRoutes,
  ...hookSecretRoutes,
  ...enrolmentRoutes,
};

export type RouteName = keyof typeof routes;
/** What a client sends. */
export type Input<Name extends RouteName> = z.input<(typeof routes)[Name]['input']>;
/** What a handler receives: the input with its defaults filled in. */
export type Parsed<Name extends RouteName> = z.output<(typeof routes)[Name]['input']>;
export type Output<Name extends RouteName> = z.output<(typeof routes)[Name]['output']>;

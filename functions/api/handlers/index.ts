import type { RouteName } from '../../../shared/contract/api/routes/index.ts';
import type { Handlers } from '../call.ts';
import { agentHandlers } from './agent.ts';
import { agentProgramHandlers } from './agent-program.ts';
import { applicationHandlers } from './application.ts';
import { charmHandlers, charmResourceAgentHandlers } from './charm.ts';
import { cloudHandlers } from './cloud.ts';
import { controllerHandlers } from './controller.ts';
import { enrolmentHandlers } from './enrolment.ts';
import { exposureHandlers } from './exposure.ts';
import { hookToolHandlers } from './hook-tool.ts';
import { hostHandlers } from './host.ts';
import { kubernetesHandlers } from './kubernetes.ts';
import { layoutHandlers } from './layout.ts';
import { modelHandlers } from './model.ts';
import { offerHandlers } from './offer.ts';
import { rehearsalHandlers } from './rehearsal.ts';
import { remoteHandlers } from './remote.ts';
import { hookSecretHandlers, secretHandlers } from './secret.ts';
import { storagePoolHandlers } from './storage-pool.ts';
import { taskHandlers } from './task.ts';
import { teardownHandlers } from './teardown.ts';

const direct: Handlers<Exclude<RouteName, 'rehearse'>> = {
  ...controllerHandlers,
  ...cloudHandlers,
  ...modelHandlers,
  ...applicationHandlers,
  ...storagePoolHandlers,
  ...charmHandlers,
  ...exposureHandlers,
  ...layoutHandlers,
  ...taskHandlers,
  ...kubernetesHandlers,
  ...teardownHandlers,
  ...offerHandlers,
  ...secretHandlers,
  ...remoteHandlers,
  ...hostHandlers,
  ...agentProgramHandlers,
  ...charmResourceAgentHandlers,
  ...agentHandlers,
  ...hookToolHandlers,
  ...hookSecretHandlers,
  ...enrolmentHandlers,
};

export const handlers: Handlers<RouteName> = { ...direct, ...rehearsalHandlers(direct) };

import { type RouteName, routes } from '../../shared/contract/api/routes/index.ts';
import type { ApiContext } from '../../shared/features/context.ts';
import type { Handlers } from './call.ts';
import { agentHandlers } from './handlers/agent.ts';
import { agentProgramHandlers } from './handlers/agent-program.ts';
import { applicationHandlers } from './handlers/application.ts';
import { charmHandlers, charmResourceAgentHandlers } from './handlers/charm.ts';
import { cloudHandlers } from './handlers/cloud.ts';
import { controllerHandlers } from './handlers/controller.ts';
import { enrolmentHandlers } from './handlers/enrolment.ts';
import { exposureHandlers } from './handlers/exposure.ts';
import { hookToolHandlers } from './handlers/hook-tool.ts';
import { hostHandlers } from './handlers/host.ts';
import { kubernetesHandlers } from './handlers/kubernetes.ts';
import { layoutHandlers } from './handlers/layout.ts';
import { modelHandlers } from './handlers/model.ts';
import { offerHandlers } from './handlers/offer.ts';
import { rehearsalHandlers } from './handlers/rehearsal.ts';
import { remoteHandlers } from './handlers/remote.ts';
import { hookSecretHandlers, secretHandlers } from './handlers/secret.ts';
import { taskHandlers } from './handlers/task.ts';
import { teardownHandlers } from './handlers/teardown.ts';
import { type Api, serve } from './serve.ts';

const handlers: Handlers<Exclude<RouteName, 'rehearse'>> = {
  ...controllerHandlers,
  ...cloudHandlers,
  ...modelHandlers,
  ...applicationHandlers,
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

export function createApi(context: ApiContext): Api {
  return serve(context, routes, { ...handlers, ...rehearsalHandlers(handlers) });
}

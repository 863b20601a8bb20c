import type { teardownRoutes } from '../../../shared/contract/api/routes/teardown.ts';
import { listEvents } from '../../../shared/features/models/list-events.ts';
import { requestDestroy } from '../../../shared/features/teardown/destroy.ts';
import {
  forgetLeftover,
  listLeftovers,
  retryLeftover,
  withLocation,
} from '../../../shared/features/teardown/leftovers.ts';
import { explain, removalProgress, reportDestruction } from '../../../shared/features/teardown/progress.ts';
import { requestRemoval } from '../../../shared/features/teardown/request.ts';
import type { Handlers } from '../call.ts';

export const teardownHandlers: Handlers<keyof typeof teardownRoutes> = {
  remove: ({ changeModel, user, input }) =>
    changeModel('removes', (change, model) => requestRemoval(change, model, user, input)),

  removalProgress: ({ context, model, input }) => removalProgress(context, model, input.removal),

  why: ({ context, model, input }) => explain(context, model, input),

  destroyModel: ({ changeModel, user, input }) =>
    changeModel('destroys', (change, model) => requestDestroy(change, model, user, input)),

  destruction: ({ context, model }) => reportDestruction(context, model),

  listLeftovers: ({ context, user, input }) => listLeftovers(context, user, input),

  retryLeftover: ({ once, user, input }) =>
    once((change) => retryLeftover(change, user, input)).then(withLocation),

  async forgetLeftover({ once, user, input }) {
    await once((change) => forgetLeftover(change, user, input.id));
    return {};
  },

  listEvents: ({ context, user, input }) => listEvents(context.store, user, input),
};

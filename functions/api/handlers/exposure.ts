import type { exposureRoutes } from '../../../shared/contract/api/routes/exposure.ts';
import { expose, unexpose } from '../../../shared/features/exposure/expose.ts';
import type { Handlers } from '../call.ts';

export const exposureHandlers: Handlers<keyof typeof exposureRoutes> = {
  expose: ({ changeModel, input }) =>
    changeModel('changes', async (change, model) => {
      await expose(change, model, input);
      return {};
    }),

  unexpose: ({ changeModel, input }) =>
    changeModel('changes', async (change, model) => {
      await unexpose(change, model, input);
      return {};
    }),
};

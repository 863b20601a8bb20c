import type { kubernetesRoutes } from '../../../shared/contract/api/routes/kubernetes.ts';
import { admitPod } from '../../../shared/features/agents/admit-pod.ts';
import { scaleApplication } from '../../../shared/features/applications/scale.ts';
import { refuseIfDisabled } from '../../../shared/features/models/access.ts';
import { refuseIfDying } from '../../../shared/records/entities/model.ts';
import type { Handlers } from '../call.ts';

export const kubernetesHandlers: Handlers<keyof typeof kubernetesRoutes> = {
  scaleApplication: ({ changeModel, user, input }) =>
    changeModel('changes', async (change, model) => {
      refuseIfDying(model);
      const result = await scaleApplication(change, model, user, input);
      if (result.scale < result.previous) refuseIfDisabled(model, 'removes');
      return result;
    }),

  admitPod: ({ context, input }) => admitPod(context, input),
};

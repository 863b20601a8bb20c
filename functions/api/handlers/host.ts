import type { hostRoutes } from '../../../shared/contract/api/routes/host.ts';
import { confirmMachine, confirmVolume } from '../../../shared/features/hosts/agent-requests.ts';
import { addHost } from '../../../shared/features/hosts/enrolment.ts';
import { nodeDownloadUrl } from '../../../shared/features/models/host-options.ts';
import { siteConfig } from '../../../shared/features/models/site-options.ts';
import { transact } from '../../../shared/kernel/change.ts';
import { refuseIfDying } from '../../../shared/records/entities/model.ts';
import type { Handlers } from '../call.ts';

export const hostHandlers: Handlers<keyof typeof hostRoutes> = {
  addHost: ({ changeModel, input }) =>
    changeModel('changes', async (change, model) => {
      refuseIfDying(model);
      const machine = await addHost(change, model, input);
      return {
        machine: input.dryRun ? undefined : machine,
        modelName: model.name,
        modelUuid: model.uuid,
        nodeDownloadUrl: nodeDownloadUrl(model),
        site: siteConfig(model),
      };
    }),

  async confirmRemoval({ context, agent, input: { volumes, ...machine } }) {
    // Any number of volumes would not fit in one commit.
    for (const id of volumes) await transact(context, (change) => confirmVolume(change, agent, id));
    await transact(context, (change) => confirmMachine(change, agent, machine));
    return {};
  },
};

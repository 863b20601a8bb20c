import type { charmResourceAgentRoutes, charmRoutes } from '../../../shared/contract/api/routes/charm.ts';
import { applicationOf } from '../../../shared/contract/names.ts';
import { requireRunningUnit } from '../../../shared/features/agents/running-hook.ts';
import { findCharmResource } from '../../../shared/features/applications/charm-resources.ts';
import { refresh, reportCharm } from '../../../shared/features/applications/refresh.ts';
import { requireRightToTrust } from '../../../shared/features/applications/trust.ts';
import { Change } from '../../../shared/kernel/change.ts';
import { uploadBlob } from '../../../shared/records/entities/upload.ts';
import type { Handlers } from '../call.ts';
import { runCode } from './application.ts';

export const charmHandlers: Handlers<keyof typeof charmRoutes> = {
  getCharm: ({ context, model, input }) => reportCharm(new Change(context), model, input.application),

  async refresh(call) {
    if (call.input.trust) requireRightToTrust(call.user);
    const reply = await runCode(call, (change, model) =>
      refresh(change, { blobs: call.context.blobs, user: call.user.name }, model, call.input),
    );
    // A repeated request gets the stored answer, and Wisp 0.1.0 stored neither list.
    return { ...reply, changed: reply.changed ?? [], units: reply.units ?? [] };
  },
};

export const charmResourceAgentHandlers: Handlers<keyof typeof charmResourceAgentRoutes> = {
  async resourceUrl({ context, agent, input }) {
    const reading = new Change(context);
    const { model, unit } = await requireRunningUnit(reading, agent, input);
    const found = await findCharmResource(reading, model, applicationOf(unit.name), input.name);
    return {
      file: found && { ...found, url: await context.blobs.downloadUrl(uploadBlob(model.uuid, found.id)) },
    };
  },
};

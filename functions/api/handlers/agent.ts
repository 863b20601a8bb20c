import type { agentRoutes } from '../../../shared/contract/api/routes/agent.ts';
import { applicationOf } from '../../../shared/contract/names.ts';
import { beginHook } from '../../../shared/features/agents/begin-hook.ts';
import { finishHook } from '../../../shared/features/agents/finish-hook.ts';
import { recordMachineReport } from '../../../shared/features/agents/machine-report.ts';
import { requireOwnUnit } from '../../../shared/features/agents/own-unit.ts';
import { poll } from '../../../shared/features/agents/poll.ts';
import {
  readApplicationStatus,
  reportFault,
  requireRunningUnit,
  setStatus,
} from '../../../shared/features/agents/running-hook.ts';
import { readRelationData } from '../../../shared/features/agents/snapshot.ts';
import { storeBatch } from '../../../shared/features/logs/shipment.ts';
import { Change, transact } from '../../../shared/kernel/change.ts';
import { requireApplication } from '../../../shared/records/entities/application.ts';
import { uploadBlob } from '../../../shared/records/entities/upload.ts';
import { loadSurroundings } from '../../../shared/records/state/surroundings.ts';
import { charmOf } from '../../../shared/records/state/unit-charm.ts';
import type { Handlers } from '../call.ts';

export const agentHandlers: Handlers<keyof typeof agentRoutes> = {
  poll: ({ context, agent, input }) => poll(context, agent, input),

  async reportMachine({ context, agent, input }) {
    await transact(context, (change) => recordMachineReport(change, agent, input));
    return {};
  },

  async charmUrl({ context, agent, input }) {
    const reading = new Change(context);
    const { model, unit } = await requireOwnUnit(reading, agent, input.unit);
    const charm = charmOf(await requireApplication(reading, model, applicationOf(unit.name)), unit);
    return { url: await context.blobs.downloadUrl(uploadBlob(model.uuid, charm.id)) };
  },

  beginHook: ({ context, agent, input }) => beginHook(context, agent, input),

  finishHook: ({ context, agent, input }) => finishHook(context, agent, input),

  async setStatus({ context, agent, input }) {
    await transact(context, (change) => setStatus(change, agent, input));
    return {};
  },

  applicationStatus: ({ context, agent, input }) => readApplicationStatus(new Change(context), agent, input),

  async readRelationData({ context, agent, input }) {
    const reading = new Change(context);
    const { model, unit } = await requireRunningUnit(reading, agent, input);
    const { state } = await loadSurroundings(reading, model, unit);
    return { data: await readRelationData(reading, state, unit, input.relationId, input.owner) };
  },

  async reportFault({ context, agent, input }) {
    await transact(context, (change) => reportFault(change, agent, input));
    return {};
  },

  async shipLog({ context, agent, input }) {
    await transact(context, (change) => storeBatch(change, agent, input));
    return {};
  },
};

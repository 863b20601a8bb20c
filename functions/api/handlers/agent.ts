import { beginHook } from '../../../shared/agent/begin-hook.ts';
import { finishHook } from '../../../shared/agent/finish-hook.ts';
import { poll } from '../../../shared/agent/poll.ts';
import {
  readApplicationStatus,
  reportFault,
  requireRunningUnit,
  setStatus,
} from '../../../shared/agent/running-hook.ts';
import { readRelationData } from '../../../shared/agent/snapshot.ts';
import { loadSurroundings, requireOwnUnit } from '../../../shared/agent/surroundings.ts';
import type { agentRoutes } from '../../../shared/api/routes/agent.ts';
import { requireApplication } from '../../../shared/application/application.ts';
import { charmBlob } from '../../../shared/application/charms.ts';
import { charmOf } from '../../../shared/application/revisions.ts';
import { Change, transact } from '../../../shared/controller/change.ts';
import { storeBatch } from '../../../shared/log/shipment.ts';
import { applicationOf } from '../../../shared/names.ts';
import type { Handlers } from '../call.ts';

export const agentHandlers: Handlers<keyof typeof agentRoutes> = {
  poll: ({ context, agent, input }) => poll(context, agent, input),

  async charmUrl({ context, agent, input }) {
    const reading = new Change(context);
    const { model, unit } = await requireOwnUnit(reading, agent, input.unit);
    const charm = charmOf(await requireApplication(reading, model, applicationOf(unit.name)), unit);
    return { url: await context.blobs.downloadUrl(charmBlob(model.uuid, charm.id)) };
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

import type { hookToolRoutes } from '../../../shared/contract/api/routes/hook-tool.ts';
import { applicationOf } from '../../../shared/contract/names.ts';
import { readGoalState } from '../../../shared/features/agents/goal-state.ts';
import { readNeighbourPorts } from '../../../shared/features/agents/ports.ts';
import { readRelationModel } from '../../../shared/features/agents/relation-model.ts';
import {
  requeueHook,
  requireLeadership,
  requireRunningUnit,
} from '../../../shared/features/agents/running-hook.ts';
import { mergeLeaderSettings } from '../../../shared/features/applications/leader-settings.ts';
import { readCloudSpec } from '../../../shared/features/applications/trust.ts';
import { Change, transact } from '../../../shared/kernel/change.ts';
import { leaderSettings } from '../../../shared/records/entities/leader.ts';
import { charmStates } from '../../../shared/records/entities/unit.ts';
import { loadSurroundings } from '../../../shared/records/state/surroundings.ts';
import type { Handlers } from '../call.ts';

export const hookToolHandlers: Handlers<keyof typeof hookToolRoutes> = {
  async neighbourPorts({ context, agent, input }) {
    const reading = new Change(context);
    const { unit } = await requireRunningUnit(reading, agent, input);
    return { units: await readNeighbourPorts(reading, agent.model, unit) };
  },

  async goalState({ context, agent, input }) {
    const reading = new Change(context);
    const { model, unit } = await requireRunningUnit(reading, agent, input);
    return readGoalState(reading, (await loadSurroundings(reading, model, unit)).state, unit);
  },

  async relationModel({ context, agent, input }) {
    const reading = new Change(context);
    const { unit } = await requireRunningUnit(reading, agent, input);
    return { uuid: await readRelationModel(reading, agent.model, unit, input.relationId) };
  },

  async cloudSpec({ context, agent, input }) {
    const reading = new Change(context);
    const { model, unit } = await requireRunningUnit(reading, agent, input);
    return readCloudSpec(reading, context, model, applicationOf(unit.name));
  },

  async readCharmState({ context, agent, input }) {
    const reading = new Change(context);
    const [state = {}] = await Promise.all([
      reading.get(charmStates.key(agent.model, input.unit)),
      requireRunningUnit(reading, agent, input),
    ]);
    return { state };
  },

  async readLeaderSettings({ context, agent, input }) {
    const reading = new Change(context);
    const [settings = {}] = await Promise.all([
      reading.get(leaderSettings.key(agent.model, applicationOf(input.unit))),
      requireRunningUnit(reading, agent, input),
    ]);
    return { settings };
  },

  async requeueHook({ context, agent, input }) {
    await transact(context, (change) => requeueHook(change, agent, input));
    return {};
  },

  setLeaderSettings: ({ context, agent, input }) =>
    transact(context, async (change) => {
      const { model, unit } = await requireRunningUnit(change, agent, input);
      await requireLeadership(change, agent, unit);
      return { settings: await mergeLeaderSettings(change, model, applicationOf(unit.name), input.changes) };
    }),
};

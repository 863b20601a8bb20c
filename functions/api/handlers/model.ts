import { describeCapabilities } from '../../../shared/clouds/registry.ts';
import type { modelRoutes } from '../../../shared/contract/api/routes/model.ts';
import { AUTHORIZED_KEYS } from '../../../shared/contract/values/ssh-keys.ts';
import { checkNewModel } from '../../../shared/features/cloud-access/checks.ts';
import { readHistory } from '../../../shared/features/hooks/history.ts';
import { readLog } from '../../../shared/features/logs/log.ts';
import { accessTo, describeModel } from '../../../shared/features/models/access.ts';
import { changeModelConfig, reportModelConfig } from '../../../shared/features/models/config.ts';
import { addModel } from '../../../shared/features/models/create.ts';
import { grant, revoke } from '../../../shared/features/models/grants.ts';
import { logsSize } from '../../../shared/features/models/log-options.ts';
import { checkLxdChanges } from '../../../shared/features/models/lxd-options.ts';
import { followNetworkOptions } from '../../../shared/features/models/network-options.ts';
import { changeSshKeys } from '../../../shared/features/models/ssh-keys.ts';
import { markFirewallsDue } from '../../../shared/features/provisioning/firewalls-due.ts';
import { modelStatus } from '../../../shared/features/status/model-status.ts';
import { modelStanding } from '../../../shared/features/status/standing.ts';
import { statusPage } from '../../../shared/features/status/status-page.ts';
import { transact } from '../../../shared/kernel/change.ts';
import { readPage } from '../../../shared/kernel/store/reading.ts';
import { isRemoved, models } from '../../../shared/records/entities/model.ts';
import { requireUnit } from '../../../shared/records/entities/unit.ts';
import { observeModel } from '../../../shared/records/state/state.ts';
import type { Handlers } from '../call.ts';

export const modelHandlers: Handlers<keyof typeof modelRoutes> = {
  async listModels({ context, user, input }) {
    const { items, next } = await readPage(context.store, models.range(), input);
    const visible = items.filter((model) => !isRemoved(model) && accessTo(model, user));
    const troubles = await context.troubles();
    const described = visible.map((model) => ({
      ...describeModel(model, user),
      capabilities: describeCapabilities(model),
      status: modelStanding(model, troubles, context.now()),
    }));
    return { items: described, next };
  },

  addModel: ({ context, once, user, input }) =>
    once(async (change) => {
      const model = await addModel(change, context, user, input);
      await checkNewModel(context, model);
      return describeModel(model, user);
    }),

  showModel: async ({ context, model, user }) => ({
    ...describeModel(model, user),
    capabilities: describeCapabilities(model),
    status: modelStanding(model, await context.troubles(), context.now()),
  }),

  getModelConfig: async ({ context, model, user }) => reportModelConfig(model, context.settings, user),

  setModelConfig: ({ context, changeModel, user, input }) =>
    changeModel('changes', async (change, model) => {
      const config = changeModelConfig(model.config, input.set, input.reset);
      checkLxdChanges(model, config, user);
      await followNetworkOptions(change, model, config);
      if (logsSize({ config }) < logsSize(model)) change.markDue({ kind: 'log', model: model.uuid });
      model.config = config;
      change.put(models.key(model.uuid), model);
      return reportModelConfig(model, context.settings, user);
    }),

  grant: ({ changeModel, user, input }) =>
    changeModel('administers', async (change, model) => {
      await grant(change, model, input.user, input.access);
      return describeModel(model, user);
    }),

  revoke: ({ changeModel, input }) =>
    changeModel('administers', async (change, model) => ({
      access: revoke(change, model, input.user, input.access),
    })),

  disableCommands: ({ changeModel, user, input: { set, message } }) =>
    changeModel('administers', async (change, model) => {
      model.disabled = [
        ...model.disabled.filter((entry) => entry.set !== set),
        { set, message, user: user.name },
      ];
      change.put(models.key(model.uuid), model);
      return describeModel(model, user);
    }),

  enableCommands: ({ changeModel, user, input }) =>
    changeModel('administers', async (change, model) => {
      model.disabled = model.disabled.filter(({ set }) => set !== input.set);
      change.put(models.key(model.uuid), model);
      return describeModel(model, user);
    }),

  status: async ({ context, model, input }) =>
    statusPage(modelStatus(await observeModel(context, model), await context.troubles()), input),

  statusLog: ({ context, model, input }) =>
    transact(context, async (change) => {
      const unit = await requireUnit(change, model, input.unit);
      return { entries: await readHistory(change, model.uuid, unit.name) };
    }),

  readLog: ({ context, model, input }) => readLog(context, model.uuid, input),

  changeSshKeys: ({ changeModel, input }) =>
    changeModel('changes', async (change, model) => {
      const keys = changeSshKeys(String(model.config[AUTHORIZED_KEYS] ?? ''), input.add, input.remove);
      model.config = changeModelConfig(model.config, { [AUTHORIZED_KEYS]: keys }, []);
      change.put(models.key(model.uuid), model);
      markFirewallsDue(change, model);
      return {};
    }),
};

import type { hookSecretRoutes, secretRoutes } from '../../../shared/contract/api/routes/secret.ts';
import { requireRunningUnit } from '../../../shared/features/agents/running-hook.ts';
import { readForUnit, readIndex } from '../../../shared/features/secrets/running-hook.ts';
import {
  addUserSecret,
  changeUserGrants,
  removeUserSecret,
  requireSecret,
  updateUserSecret,
} from '../../../shared/features/secrets/user-secrets.ts';
import { openVault } from '../../../shared/features/secrets/vault.ts';
import { Change } from '../../../shared/kernel/change.ts';
import { readPage } from '../../../shared/kernel/store/reading.ts';
import { describeSecret, latestOf, secrets } from '../../../shared/records/entities/secret.ts';
import { loadSurroundings } from '../../../shared/records/state/surroundings.ts';
import type { Handlers } from '../call.ts';

export const secretHandlers: Handlers<keyof typeof secretRoutes> = {
  async listSecrets({ context, model, input }) {
    const { items, next } = await readPage(context.store, secrets.range(model.uuid), input);
    const own = items.filter(({ removed, source }) => !removed && source === undefined);
    return { items: own.map(describeSecret), next };
  },

  showSecret: async ({ context, model, input }) =>
    describeSecret(await requireSecret(new Change(context), model, input.secret)),

  async revealSecret({ context, model, input }) {
    const vault = await openVault(context, new Change(context), model.uuid);
    const secret = await requireSecret(vault.change, model, input.secret);
    const { revision = latestOf(secret).revision } = input;
    return { revision, content: await vault.read(secret, revision) };
  },

  addSecret: ({ context, changeModel, input }) =>
    changeModel('changes', async (change, model) =>
      addUserSecret(await openVault(context, change, model.uuid), model, input),
    ),

  updateSecret: ({ context, changeModel, input }) =>
    changeModel('changes', async (change, model) =>
      updateUserSecret(await openVault(context, change, model.uuid), model, input),
    ),

  removeSecret: ({ changeModel, input }) =>
    changeModel('removes', async (change, model) => {
      await removeUserSecret(change, model, input);
      return {};
    }),

  grantSecret: ({ changeModel, input }) =>
    changeModel('changes', async (change, model) => {
      await changeUserGrants(change, model, 'grant', input);
      return {};
    }),

  revokeSecret: ({ changeModel, input }) =>
    changeModel('changes', async (change, model) => {
      await changeUserGrants(change, model, 'revoke', input);
      return {};
    }),
};

export const hookSecretHandlers: Handlers<keyof typeof hookSecretRoutes> = {
  async readSecretIndex({ context, agent, input }) {
    const reading = new Change(context);
    const { model, unit } = await requireRunningUnit(reading, agent, input);
    const { state } = await loadSurroundings(reading, model, unit);
    return readIndex(reading, state, unit);
  },

  async readSecret({ context, agent, input }) {
    const reading = new Change(context);
    const { model, unit } = await requireRunningUnit(reading, agent, input);
    const { state } = await loadSurroundings(reading, model, unit);
    return readForUnit(await openVault(context, reading, model.uuid), state, unit, input);
  },
};

import type { controllerRoutes } from '../../../shared/contract/api/routes/controller.ts';
import type { Output } from '../../../shared/contract/api/routes/index.ts';
import { unlessEmpty } from '../../../shared/contract/lists.ts';
import { formatDuration } from '../../../shared/contract/text/duration.ts';
import { isoTime } from '../../../shared/contract/text/words.ts';
import { WISP_VERSION } from '../../../shared/contract/version.ts';
import { closeController } from '../../../shared/features/models/closure.ts';
import { dropGrants } from '../../../shared/features/models/grants.ts';
import { addUser, removeUser, resetUser, setSuperuser } from '../../../shared/features/users/accounts.ts';
import { register } from '../../../shared/features/users/tokens.ts';
import { transact } from '../../../shared/kernel/change.ts';
import { controllerUuid } from '../../../shared/kernel/identity.ts';
import { readPage, readRange } from '../../../shared/kernel/store/reading.ts';
import { clouds } from '../../../shared/records/entities/cloud.ts';
import { type User, users } from '../../../shared/records/entities/user.ts';
import type { Handlers } from '../call.ts';

function describeUser({ name, superuser, createdAt }: User): Output<'whoami'> {
  return { name, superuser, createdAt: isoTime(createdAt) };
}

export const controllerHandlers: Handlers<keyof typeof controllerRoutes> = {
  health: async ({ context }) => ({ status: (await context.troubles()).length > 0 ? 'degraded' : 'ok' }),

  identity: async ({ context }) => ({ uuid: await controllerUuid(context), version: WISP_VERSION }),

  closeController: ({ context }) => closeController(context).then(() => ({})),

  showController: async ({ context }) => ({
    uuid: await controllerUuid(context),
    version: WISP_VERSION,
    clouds: [...context.builtInClouds, ...(await readRange(context.store, clouds.range()))].map(
      ({ name }) => name,
    ),
    settings: Object.fromEntries(
      Object.entries(context.settings).map(([name, value]) => [name, formatDuration(value)]),
    ),
    troubles: unlessEmpty(await context.troubles()),
  }),

  register: async ({ context, tokenHash, input }) =>
    describeUser(await transact(context, (change) => register(change, context, tokenHash, input.tokenHash))),

  whoami: async ({ user }) => describeUser(user),

  async listUsers({ context, input }) {
    const { items, next } = await readPage(context.store, users.range(), input);
    return { items: items.filter((user) => user.removedAt === undefined).map(describeUser), next };
  },

  addUser: ({ once, input }) =>
    once(async (change) => describeUser(await addUser(change, input.name, input.registrationHash))),

  async removeUser({ context, once, input }) {
    await once((change) => removeUser(change, input.user));
    await dropGrants(context, input.user);
    return {};
  },

  setSuperuser: ({ once, input }) =>
    once(async (change) => describeUser(await setSuperuser(change, input.user, input.superuser))),

  async resetUser({ once, user, input }) {
    await once((change) => resetUser(change, user, input.user, input.registrationHash));
    return {};
  },
};

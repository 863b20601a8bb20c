import type { offerRoutes } from '../../../shared/contract/api/routes/offer.ts';
import { consume } from '../../../shared/features/cross-model/consume.ts';
import {
  describeController,
  listRemoteControllers,
  moveController,
} from '../../../shared/features/cross-model/remote-controllers.ts';
import { requireOffer } from '../../../shared/features/offers/access.ts';
import { addConsumer } from '../../../shared/features/offers/consumers.ts';
import { describeOffer, findOffers } from '../../../shared/features/offers/describe.ts';
import { addOffer, grantOffer, revokeOffer } from '../../../shared/features/offers/manage.ts';
import {
  resumeRelation,
  suspendRelation,
  suspendRevokedUser,
} from '../../../shared/features/offers/suspension.ts';
import { Change } from '../../../shared/kernel/change.ts';
import { observeModel } from '../../../shared/records/state/state.ts';
import type { Handlers } from '../call.ts';

export const offerHandlers: Handlers<keyof typeof offerRoutes> = {
  async addOffer({ context, changeModel, model, user, input }) {
    const offer = await changeModel('changes', (change, current) => addOffer(change, current, input));
    return describeOffer(await observeModel(context, model), offer, user);
  },

  findOffers: ({ context, user, input }) => findOffers(context, user, input),

  async showOffer({ context, user, input }) {
    const { model, offer } = await requireOffer(new Change(context), user, input, 'read');
    return describeOffer(await observeModel(context, model), offer, user);
  },

  grantOffer: ({ once, user, input }) =>
    once(async (change) => ({ access: await grantOffer(change, user, input) })),

  async revokeOffer({ context, once, user, input }) {
    const { model, access } = await once((change) => revokeOffer(change, user, input));
    await suspendRevokedUser(context, model, input.user);
    return { access };
  },

  addConsumer: ({ once, user, input }) => once((change) => addConsumer(change, user, input)),

  consume: ({ context, changeModel, user, input }) =>
    changeModel('changes', (change, model) => consume(change, context, model, user, input)),

  async suspendRelation({ changeModel, input }) {
    await changeModel('changes', (change, model) =>
      suspendRelation(change, model, input.relation, input.message),
    );
    return {};
  },

  async resumeRelation({ changeModel, input }) {
    await changeModel('changes', (change, model) => resumeRelation(change, model, input.relation));
    return {};
  },

  listRemoteControllers: ({ context, user, input }) => listRemoteControllers(context.store, user, input),

  updateRemoteController: async ({ context, once, input }) =>
    describeController(context.store, await once((change) => moveController(change, context, input))),
};

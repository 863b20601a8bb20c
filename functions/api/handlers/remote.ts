import type { remoteRoutes } from '../../../shared/contract/api/routes/remote.ts';
import { answerChecks } from '../../../shared/features/cross-model/checks.ts';
import { signStatement } from '../../../shared/features/cross-model/proof.ts';
import { answerSecrets } from '../../../shared/features/cross-model/secret-exchange.ts';
import { endRelation, leaveOffer } from '../../../shared/features/offers/consumers.ts';
import { exchange } from '../../../shared/features/offers/exchange.ts';
import { transact } from '../../../shared/kernel/change.ts';
import type { Handlers } from '../call.ts';

export const remoteHandlers: Handlers<keyof typeof remoteRoutes> = {
  proveIdentity: async ({ context, input }) =>
    signStatement(context, input.nonce, await answerChecks(context, input)),

  exchangeSecrets: ({ context, consumer, input }) =>
    transact(context, (change) => answerSecrets(context, change, consumer, input)),

  exchangeRelation: ({ context, consumer, input }) =>
    transact(context, (change) => exchange(change, consumer, input)),

  async endRelation({ context, consumer, input }) {
    await transact(context, (change) => endRelation(change, consumer, input.key));
    return {};
  },

  async leaveOffer({ context, consumer }) {
    await transact(context, (change) => leaveOffer(change, consumer));
    return {};
  },
};

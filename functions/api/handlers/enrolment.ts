import type { enrolmentRoutes } from '../../../shared/contract/api/routes/enrolment.ts';
import { enrol } from '../../../shared/features/provisioning/enrolment.ts';
import { transact } from '../../../shared/kernel/change.ts';
import type { Handlers } from '../call.ts';

export const enrolmentHandlers: Handlers<keyof typeof enrolmentRoutes> = {
  async enrol({ context, tokenHash, input }) {
    await transact(context, (change) => enrol(change, tokenHash, input.tokenHash));
    return {};
  },
};

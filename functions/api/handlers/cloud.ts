import pMap from 'p-map';
import { describeCapabilities } from '../../../shared/clouds/registry.ts';
import type { cloudRoutes } from '../../../shared/contract/api/routes/cloud.ts';
import { WispError } from '../../../shared/contract/errors.ts';
import { checkNewCloud } from '../../../shared/features/cloud-access/checks.ts';
import { addCloud, listClouds } from '../../../shared/features/cloud-access/clouds.ts';
import { describeCredential, saveCredential } from '../../../shared/features/cloud-access/credentials.ts';
import { removeCloud, removeCredential, updateCloud } from '../../../shared/features/cloud-access/retire.ts';
import { type Leaving, prepareToLeave } from '../../../shared/features/cloud-access/service-account.ts';
import { retryProvisioning } from '../../../shared/features/provisioning/retry.ts';
import { Change } from '../../../shared/kernel/change.ts';
import { readPage, readRange } from '../../../shared/kernel/store/reading.ts';
import {
  applications,
  requireApplication,
  requireLiveApplication,
} from '../../../shared/records/entities/application.ts';
import { credentials } from '../../../shared/records/entities/cloud.ts';
import { models, refuseIfDying } from '../../../shared/records/entities/model.ts';
import { resources } from '../../../shared/records/entities/resource.ts';
import type { Handlers } from '../call.ts';

export const cloudHandlers: Handlers<keyof typeof cloudRoutes> = {
  listClouds: ({ context, input }) => listClouds(context, input),

  addCloud: ({ context, once, user, input }) =>
    once(async (change) => {
      const cloud = await addCloud(change, context, input);
      if (input.credential)
        await saveCredential(change, context, user, { ...input.credential, cloud: cloud.name }, 'add');
      await checkNewCloud(context, input);
      return cloud;
    }),

  updateCloud: ({ context, once, input: { cloud: name, ...definition } }) =>
    once(async (change) => {
      await updateCloud(change, context, { name, ...definition });
      return {};
    }),

  async removeCloud({ context, once, input }) {
    let leave: Leaving | undefined;
    await once(async (change) => {
      leave = await prepareToLeave(change, context, input.cloud);
      await removeCloud(change, context, input.cloud);
      return {};
    });
    return { warning: await leave?.() };
  },

  async listCredentials({ context, input }) {
    const { items, next } = await readPage(context.store, credentials.range(), input);
    return { items: items.map(describeCredential), next };
  },

  addCredential: ({ context, once, user, input }) =>
    once((change) => saveCredential(change, context, user, input, 'add')),

  updateCredential: ({ context, once, user, input }) =>
    once((change) => saveCredential(change, context, user, input, 'update')),

  removeCredential: ({ once, input }) =>
    once(async (change) => {
      await removeCredential(change, input.cloud, input.name);
      return {};
    }),

  async listResources({ context: { store }, input }) {
    const { items, next } = await readPage(store, models.range(), input);
    const held = await pMap(items, ({ uuid }) => readRange(store, resources.range(uuid)), { concurrency: 8 });
    return {
      items: held.flat().map((each) => ({
        ...each.details,
        ...each,
        model: each.modelName,
        capabilities: describeCapabilities(each),
      })),
      next,
    };
  },

  async getConstraints({ context, model, input: { application } }) {
    const owner = application ? await requireApplication(new Change(context), model, application) : model;
    return { constraints: owner.constraints ?? '' };
  },

  setConstraints: ({ changeModel, input: { application: name, constraints } }) =>
    changeModel('changes', async (change, model) => {
      if (name === undefined) change.put(models.key(model.uuid), { ...model, constraints });
      else {
        const application = await requireLiveApplication(change, model, name);
        if (application.subordinate) {
          throw new WispError(
            'invalid-request',
            `"${name}" is a subordinate, so it has no machines of its own`,
          );
        }
        change.put(applications.key(model.uuid, name), { ...application, constraints });
      }
      return { constraints };
    }),

  retryProvisioning: ({ changeModel, input }) =>
    changeModel('changes', async (change, model) => {
      refuseIfDying(model);
      await retryProvisioning(change, model, input.machine);
      return {};
    }),
};

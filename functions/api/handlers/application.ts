import type { applicationRoutes } from '../../../shared/contract/api/routes/application.ts';
import { unitNames } from '../../../shared/contract/names.ts';
import { reportConfig, setConfig } from '../../../shared/features/applications/config.ts';
import { deploy } from '../../../shared/features/applications/deploy.ts';
import { requireRightToTrust, setTrust } from '../../../shared/features/applications/trust.ts';
import { orderUnits } from '../../../shared/features/applications/units.ts';
import { expectUpload } from '../../../shared/features/applications/uploads.ts';
import { requireLiveUnit } from '../../../shared/features/hooks/live-unit.ts';
import { resolveUnit } from '../../../shared/features/hooks/outcome.ts';
import { refuseNewMachines } from '../../../shared/features/hosts/placement.ts';
import { addMachine } from '../../../shared/features/machines/add-machine.ts';
import { requireRightToRunCode } from '../../../shared/features/models/access.ts';
import { integrate } from '../../../shared/features/relations/integrate.ts';
import { addStorage, attachStorage } from '../../../shared/features/storage/attachments.ts';
import { requestDetachment } from '../../../shared/features/teardown/request.ts';
import { Change } from '../../../shared/kernel/change.ts';
import { readPage } from '../../../shared/kernel/store/reading.ts';
import { requireLiveApplication } from '../../../shared/records/entities/application.ts';
import { type Model, refuseIfDying } from '../../../shared/records/entities/model.ts';
import { describeRelation } from '../../../shared/records/entities/relation.ts';
import { bags } from '../../../shared/records/entities/relation-data.ts';
import { uploadBlob } from '../../../shared/records/entities/upload.ts';
import type { Handlers, ModelCall } from '../call.ts';

/** Makes a change that starts code on the model's cloud. */
export function runCode<Result>(
  { user, changeModel }: ModelCall,
  decide: (change: Change, model: Model) => Promise<Result>,
): Promise<Result> {
  return changeModel('changes', (change, model) => {
    requireRightToRunCode(model, user);
    refuseIfDying(model);
    return decide(change, model);
  });
}

export const applicationHandlers: Handlers<keyof typeof applicationRoutes> = {
  async startUpload(call) {
    const { context, input } = call;
    const id = await runCode(call, async (change, model) => expectUpload(change, model.uuid, input));
    return { id, ...(await context.blobs.uploadRequest(uploadBlob(call.model.uuid, id), input)) };
  },

  async deploy(call) {
    const { context, input } = call;
    if (input.trust) requireRightToTrust(call.user);
    const range = await runCode(call, (change, model) =>
      deploy(change, { blobs: context.blobs, user: call.user.name }, model, input),
    );
    return { application: input.name, units: unitNames(input.name, range) };
  },

  getConfig: ({ context, model, input }) => reportConfig(new Change(context), model, input.application),

  setConfig: ({ changeModel, input }) =>
    changeModel('changes', async (change, model) => ({
      changed: await setConfig(change, model, input.application, input),
    })),

  setTrust: ({ changeModel, user, input }) =>
    changeModel('changes', async (change, model) => {
      if (input.trust) requireRightToTrust(user);
      const changed = await setTrust(change, model, input.application, input.trust);
      return { changed, credential: model.credential };
    }),

  async addUnits(call) {
    const { input } = call;
    const range = await runCode(call, async (change, model) =>
      orderUnits(change, model, await requireLiveApplication(change, model, input.application), input),
    );
    return { units: unitNames(input.application, range) };
  },

  resolveUnit: ({ changeModel, input }) =>
    changeModel('changes', (change, model) => resolveUnit(change, model, input.unit, input.retry)),

  addMachines: (call) =>
    runCode(call, async (change, model) => {
      refuseNewMachines(model);
      const machines: string[] = [];
      while (machines.length < call.input.count)
        machines.push((await addMachine(change, model, call.input)).id);
      return { machines };
    }),

  integrate: ({ changeModel, input }) =>
    changeModel('changes', async (change, model) =>
      describeRelation(await integrate(change, model, input.endpoints, input.via), false),
    ),

  addStorage: ({ changeModel, input }) =>
    changeModel('changes', async (change, model) => ({
      storage: await addStorage(
        change,
        model,
        await requireLiveUnit(change, model, input.unit),
        input.storage,
      ),
    })),

  attachStorage: ({ changeModel, input }) =>
    changeModel('changes', async (change, model) => {
      await attachStorage(change, model, await requireLiveUnit(change, model, input.unit), input.storage);
      return {};
    }),

  detachStorage: ({ changeModel, user, input }) =>
    changeModel('removes', (change, model) => requestDetachment(change, model, user, input)),

  listRelationData: ({ context, model, input }) =>
    readPage(context.store, bags.range(model.uuid, `${input.relation}#`), input),
};

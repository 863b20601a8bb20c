import type { applicationRoutes } from '../../../shared/api/routes/application.ts';
import { requireLiveApplication } from '../../../shared/application/application.ts';
import { charmBlob, expectUpload } from '../../../shared/application/charms.ts';
import { reportConfig, setConfig } from '../../../shared/application/config.ts';
import { deploy } from '../../../shared/application/deploy.ts';
import { requireRightToTrust, setTrust } from '../../../shared/application/trust.ts';
import { orderUnits } from '../../../shared/application/units.ts';
import { refuseNewMachines } from '../../../shared/cloud/manual/placement.ts';
import { Change } from '../../../shared/controller/change.ts';
import { addMachine } from '../../../shared/machine/machine.ts';
import { requireRightToRunCode } from '../../../shared/model/access.ts';
import { type Model, refuseIfDying } from '../../../shared/model/model.ts';
import { unitNames } from '../../../shared/names.ts';
import { bags } from '../../../shared/relation/bags.ts';
import { integrate } from '../../../shared/relation/integrate.ts';
import { describeRelation } from '../../../shared/relation/relation.ts';
import { addStorage, attachStorage } from '../../../shared/storage/attachments.ts';
import { readPage } from '../../../shared/store/reading.ts';
import { requestDetachment } from '../../../shared/teardown/request.ts';
import { requireLiveUnit } from '../../../shared/unit/live-unit.ts';
import { resolveUnit } from '../../../shared/unit/outcome.ts';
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
    return { id, ...(await context.blobs.uploadRequest(charmBlob(call.model.uuid, id), input)) };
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

import type { layoutRoutes } from '../../../shared/contract/api/routes/layout.ts';
import { WispError } from '../../../shared/contract/errors.ts';
import { findCharmResource } from '../../../shared/features/applications/charm-resources.ts';
import { orderUnits } from '../../../shared/features/applications/units.ts';
import { refuseNewMachines } from '../../../shared/features/hosts/placement.ts';
import { addMachine } from '../../../shared/features/machines/add-machine.ts';
import { annotate } from '../../../shared/features/models/annotations.ts';
import { readLayout } from '../../../shared/features/models/layout.ts';
import { Change } from '../../../shared/kernel/change.ts';
import { readPage } from '../../../shared/kernel/store/reading.ts';
import { annotations } from '../../../shared/records/entities/annotations.ts';
import { requireApplication, requireLiveApplication } from '../../../shared/records/entities/application.ts';
import { uploadBlob } from '../../../shared/records/entities/upload.ts';
import type { Handlers } from '../call.ts';
import { runCode } from './application.ts';

export const layoutHandlers: Handlers<keyof typeof layoutRoutes> = {
  layout: ({ context, model }) => readLayout(context, model),

  addUnitWithMachine: (call) =>
    runCode(call, async (change, model) => {
      refuseNewMachines(model);
      const application = await requireLiveApplication(change, model, call.input.application);
      const { constraints = application.constraints, base = application.base } = call.input;
      const { id } = await addMachine(change, model, { constraints, base });
      const { first } = await orderUnits(change, model, application, {
        count: 1,
        first: call.input.first,
        to: [id],
        attachStorage: [],
      });
      return { unit: `${application.name}/${first}`, machine: id };
    }),

  listAnnotations: ({ context, model, input }) =>
    readPage(context.store, annotations.range(model.uuid), input),

  annotate: ({ changeModel, input }) =>
    changeModel('changes', async (change, model) => {
      await annotate(change, model, input);
      return {};
    }),

  async applicationFile({ context, model, input: { application, resource } }) {
    const reading = new Change(context);
    const file =
      resource === undefined
        ? (await requireApplication(reading, model, application)).charm
        : await findCharmResource(reading, model, application, resource);
    if (!file) throw new WispError('not-found', `"${application}" has no file for resource "${resource}"`);
    const url = await context.blobs.downloadUrl(uploadBlob(model.uuid, file.id));
    return { url, sha256: file.sha256, size: file.size };
  },
};

import type { Command } from 'commander';
import { readStatus } from '../../shared/contract/api/paging.ts';
import type { StorageRequest } from '../../shared/contract/api/routes/application.ts';
import { storageId, unitName } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelOption } from '../connection.ts';
import { each, storageRequest, valid } from '../input/values.ts';
import { type FormatOptions, formatOption, printAs } from '../output/format.ts';
import { print } from '../output/print.ts';
import { sections } from '../output/table.ts';
import { warnIfBlocked } from '../removal/blocked.ts';
import { type ForceOptions, forceFlags } from '../removal/force.ts';
import { forEachTarget } from '../targets.ts';
import { leftoverLines, leftoversOfKind } from '../views/health.ts';
import { storageTable } from '../views/status-tables.ts';

export function addStorageCommands(program: Command): void {
  defineCommand(program, {
    name: 'storage',
    aliases: ['list-storage'],
    action: 'list storage',
    summary: "list a model's storage, and where its data is",
    examples: ['storage'],
  })
    .addOption(modelOption())
    .addOption(formatOption())
    .action(listStorage);

  defineCommand(program, {
    name: 'add-storage',
    action: 'add storage',
    summary: 'add storage to a unit',
    examples: ['add-storage store/0 data', 'add-storage store/0 data=ebs,2,10G'],
  })
    .argument('<unit>', 'the unit', valid(unitName))
    .argument(
      '<storage...>',
      'name[=pool,count,size], with a name that the charm declares',
      each(storageRequest),
    )
    .addOption(modelOption())
    .action(addStorage);

  defineCommand(program, {
    name: 'attach-storage',
    action: 'attach storage',
    summary: 'attach detached storage to a unit',
    examples: ['attach-storage store/1 data/0'],
  })
    .argument('<unit>', 'the unit', valid(unitName))
    .argument('<ids...>', 'the storage', each(valid(storageId)))
    .addOption(modelOption())
    .action(attachStorage);

  defineCommand(program, {
    name: 'detach-storage',
    action: 'detach storage',
    summary: 'detach storage from its unit, and keep it in the model',
    examples: ['detach-storage data/0'],
  })
    .argument('<ids...>', 'the storage', each(valid(storageId)))
    .addOption(modelOption())
    .option('--force', 'give the storage-detaching hook a short grace, then go on without it or its agent')
    .option('--no-wait', 'with --force, give the hook no grace')
    .action(detachStorage);
}

async function listStorage(options: ModelOptions & FormatOptions): Promise<void> {
  const { client, model, prefix } = await connectToModel(options.model);
  const status = await readStatus(client, model);
  const storage = status.storage?.storage ?? {};
  const leftovers = leftoversOfKind(status, 'storage');
  await printAs(options.format, { storage, leftovers }, () =>
    Object.keys(storage).length > 0 || leftovers
      ? sections(storageTable(storage), leftoverLines(leftovers, prefix))
      : [`Model "${status.model.name}" has no storage.`],
  );
}

async function addStorage(unit: string, storage: StorageRequest[], options: ModelOptions): Promise<void> {
  const { client, model } = await connectToModel(options.model);
  const added = await client.call('addStorage', { model, unit, storage });
  print(added.storage.map((id) => `added storage ${id} to ${unit}`));
}

async function attachStorage(unit: string, ids: string[], options: ModelOptions): Promise<void> {
  const { client, model } = await connectToModel(options.model);
  await forEachTarget('attach storage', ids, async (storage) => {
    await client.call('attachStorage', { model, unit, storage });
    print(`attaching ${storage} to ${unit}`);
  });
}

async function detachStorage(ids: string[], options: ModelOptions & ForceOptions): Promise<void> {
  const flags = forceFlags(options);
  const connection = await connectToModel(options.model);
  const { client, model } = connection;
  await forEachTarget('detach storage', ids, async (storage) => {
    const { unit, blockedBy } = await client.call('detachStorage', { model, storage, ...flags });
    print(`detaching ${storage} from ${unit}`);
    warnIfBlocked(connection, { entity: { kind: 'storage', id: storage }, blockedBy });
  });
}

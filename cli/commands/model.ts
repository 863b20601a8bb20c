import type { Command } from 'commander';
import { readAll } from '../../shared/contract/api/paging.ts';
import type { ModelInfo } from '../../shared/contract/api/schemas/model.ts';
import type { Leftover } from '../../shared/contract/api/schemas/removal.ts';
import { messageOf } from '../../shared/contract/errors.ts';
import { credentialName, modelName } from '../../shared/contract/names.ts';
import { compareNames } from '../../shared/contract/text/order.ts';
import { counted } from '../../shared/contract/text/words.ts';
import { defineCommand } from '../command.ts';
import {
  type Connection,
  type ControllerOptions,
  connect,
  connectToModel,
  controllerOption,
  type ModelChoice,
  type ModelOptions,
  modelChoice,
  modelOption,
} from '../connection.ts';
import { UsageError } from '../errors.ts';
import { cloudChoice } from '../flags/cloud.ts';
import { makeCurrent } from '../home/controllers.ts';
import { type ControllerRecord, updateSettings } from '../home/settings.ts';
import { changeOf, readAssignments } from '../input/assignments.ts';
import { each, valid } from '../input/values.ts';
import { type DataFormat, type FormatOptions, formatOption, printAs, printData } from '../output/format.ts';
import { print, warn } from '../output/print.ts';
import { sections, table } from '../output/table.ts';
import { qualifyCommand } from '../qualify.ts';
import { clientKey } from '../ssh/client-key.ts';
import { troubleLines } from '../views/health.ts';

export function addModelCommands(program: Command): void {
  defineCommand(program, {
    name: 'add-model',
    action: 'add model',
    summary: 'add a model, and make it the current one',
    examples: [
      'add-model web',
      'add-model web aws/eu-west-1 --credential ops',
      'add-model ci local --config hook-timeout=5m --no-switch',
    ],
  })
    .argument('<name>', "the model's name", valid(modelName))
    .argument(
      '[cloud]',
      'its cloud, as CLOUD[/REGION] (default: the first that "wisp clouds" lists)',
      cloudChoice,
    )
    .option(
      '--credential <name>',
      "the credential (default: the controller's role on AWS, or the cloud's only one)",
      valid(credentialName),
    )
    .addOption(controllerOption())
    .option(
      '--config <key=value|file>',
      'a model setting, or a YAML file of them; may be repeated',
      each(String),
    )
    .option('--no-switch', 'do not make it the current model')
    .action(addModel);

  defineCommand(program, {
    name: 'models',
    aliases: ['list-models'],
    action: 'list models',
    summary: 'list the models that you may read',
    examples: ['models'],
  })
    .addOption(controllerOption())
    .addOption(formatOption())
    .action(listModels);

  defineCommand(program, {
    name: 'show-model',
    action: 'show model',
    summary: "show a model's identity, life and users",
    examples: ['show-model web --format json'],
  })
    .argument('[model]', '[controller:]model (default: the current one)', modelChoice)
    .addOption(modelOption())
    .addOption(formatOption(['yaml', 'json']))
    .action(showModel);
}

interface AddModelOptions extends ControllerOptions {
  credential?: string;
  config?: string[];
  switch: boolean;
}

async function addModel(
  name: string,
  place: ReturnType<typeof cloudChoice> | undefined,
  options: AddModelOptions,
): Promise<void> {
  const { set: config } = changeOf(await readAssignments(options.config));
  const { client, controller } = await connect(options.controller);
  const model = await client.call('addModel', { name, ...place, credential: options.credential, config });
  if (options.switch) await updateSettings((settings) => makeCurrent(settings, controller.name, name));
  print(`Added model "${name}" on cloud "${model.cloud}" of controller "${controller.name}".`);
  // On EC2 a key opens port 22, so there the user chooses.
  if (model.cloudType !== 'lxd') return;
  await clientKey()
    .then((key) => client.call('changeSshKeys', { model: name, add: [key] }))
    .catch((error: unknown) => warn(`"wisp ssh" needs a key from "wisp add-ssh-key": ${messageOf(error)}`));
}

function readLeftovers({ client }: Connection): Promise<Leftover[]> {
  return readAll((cursor) => client.call('listLeftovers', { cursor }));
}

function countLeftovers({ uuid }: ModelInfo, leftovers: Leftover[]): number {
  return leftovers.filter(({ modelUuid }) => modelUuid === uuid).length;
}

function notesOf(model: ModelInfo, leftovers: Leftover[]): string {
  const count = countLeftovers(model, leftovers);
  const deadline = model.life === 'dying' && model.status.message;
  return [deadline, count > 0 && counted(count, 'leftover')].filter(Boolean).join('; ');
}

function jujuModel(model: ModelInfo, controller: ControllerRecord, leftovers: Leftover[]): object {
  return {
    name: `${model.owner}/${model.name}`,
    'short-name': model.name,
    'model-uuid': model.uuid,
    'model-type': model.capabilities.pods ? 'caas' : 'iaas',
    'controller-uuid': controller.uuid,
    'controller-name': controller.name,
    'is-controller': false,
    owner: model.owner,
    cloud: model.cloud,
    region: model.region,
    type: model.cloudType,
    credential: model.credential && { name: model.credential, owner: model.owner, cloud: model.cloud },
    life: model.life,
    status: { ...model.status, life: undefined },
    'leftover-count': countLeftovers(model, leftovers) || undefined,
    access: model.access,
    // Scripts require `last-connection`, which Wisp does not record.
    users: Object.fromEntries(
      Object.entries(model.users).map(([user, access]) => [user, { access, 'last-connection': 'unknown' }]),
    ),
  };
}

async function listModels(options: ControllerOptions & FormatOptions): Promise<void> {
  const connection = await connect(options.controller);
  const { client, controller, prefix } = connection;
  const [models, leftovers, { troubles }] = await Promise.all([
    readAll((cursor) => client.call('listModels', { cursor })),
    readLeftovers(connection),
    client.call('showController', {}),
  ]);
  models.sort((left, right) => compareNames(left.name, right.name));
  const current = models.find(({ name }) => name === controller.currentModel)?.name;
  const data = {
    models: models.map((model) => jujuModel(model, controller, leftovers)),
    'current-model': current,
    'leftover-count': leftovers.length || undefined,
    troubles,
  };
  const rows = models.map((model) => [
    model.name === current ? `${model.name}*` : model.name,
    model.cloud,
    model.status.current,
    model.owner,
    model.access,
    notesOf(model, leftovers),
  ]);
  const notes = rows.some((row) => row.at(-1)) ? 'Notes' : '';
  const leftoverNote = `${counted(leftovers.length, 'leftover')} may still exist in a cloud. See "wisp leftovers".`;
  await printAs(options.format, data, () =>
    sections(
      [`Controller: ${controller.name}`],
      troubleLines(troubles),
      rows.length > 0
        ? table(['Model', 'Cloud', 'Status', 'Owner', 'Access', notes], rows)
        : ['There are no models that you may read.'],
      leftovers.length > 0 ? [qualifyCommand(leftoverNote, prefix)] : [],
    ),
  );
}

async function showModel(
  choice: ModelChoice | undefined,
  options: ModelOptions & FormatOptions<DataFormat>,
): Promise<void> {
  if (choice && options.model) throw new UsageError('name the model once, as an argument or with -m');
  const connection = await connectToModel(choice ?? options.model);
  const { client, controller, model } = connection;
  const info = await client.call('showModel', { model });
  await printData(options.format, {
    [info.name]: jujuModel(info, controller, await readLeftovers(connection)),
  });
}

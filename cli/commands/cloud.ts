import type { Command } from 'commander';
import { readAll } from '../../shared/contract/api/paging.ts';
import type { CloudInfo } from '../../shared/contract/api/schemas/cloud.ts';
import { cloudName } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { type ControllerOptions, connect, controllerOption } from '../connection.ts';
import { CommandError, UsageError } from '../errors.ts';
import { valid } from '../input/values.ts';
import { type DataFormat, type FormatOptions, formatOption, printAs, printData } from '../output/format.ts';
import { print, warn } from '../output/print.ts';
import { table } from '../output/table.ts';

export function addCloudCommands(program: Command): void {
  defineCommand(program, {
    name: 'clouds',
    aliases: ['list-clouds'],
    action: 'list clouds',
    summary: 'list the clouds that models can use',
    details: 'The first is the default. Clouds are kept by the controller, and never on the client.',
    examples: ['clouds'],
  })
    .addOption(controllerOption())
    .addOption(formatOption())
    .action(listClouds);

  defineCommand(program, {
    name: 'show-cloud',
    action: 'show cloud',
    summary: 'show one cloud',
    examples: ['show-cloud aws'],
  })
    .argument('<cloud>', 'the cloud', valid(cloudName))
    .addOption(controllerOption())
    .addOption(formatOption(['yaml', 'json']))
    .action(showCloud);

  defineCommand(program, {
    name: 'add-cloud',
    action: 'add cloud',
    summary: "add a remote LXD, or an EC2 cloud with an endpoint of its own, from Juju's clouds.yaml",
    examples: ['add-cloud lab -f clouds.yaml'],
  })
    .argument('<cloud>', 'its name in the file', valid(cloudName))
    .argument('[file]', 'the file')
    .option('-f, --file <file>', 'the same')
    .addOption(controllerOption())
    .action(addCloud);

  defineCommand(program, {
    name: 'update-cloud',
    action: 'update cloud',
    summary: "replace an EC2 or LXD cloud's endpoint and region, and keep its credentials",
    details: 'It is refused while a model or a leftover needs the cloud.',
    examples: ['update-cloud lab -f clouds.yaml'],
  })
    .argument('<cloud>', 'its name in the file', valid(cloudName))
    .requiredOption('-f, --file <file>', 'the file')
    .addOption(controllerOption())
    .action(updateCloud);

  defineCommand(program, {
    name: 'remove-cloud',
    action: 'remove cloud',
    summary: 'remove a cloud and its credentials from the controller',
    details: 'It is refused while a model or a leftover needs the cloud.',
    examples: ['remove-cloud lab'],
  })
    .argument('<cloud>', 'the cloud', valid(cloudName))
    .addOption(controllerOption())
    .action(removeCloud);
}

async function readClouds(controller: string | undefined): Promise<CloudInfo[]> {
  const { client } = await connect(controller);
  return readAll((cursor) => client.call('listClouds', { cursor }));
}

function jujuCloud({ type, builtIn, endpoint, region, settings = {} }: CloudInfo): object {
  return {
    defined: builtIn ? 'built-in' : 'public',
    type: type === 'kubernetes' ? 'k8s' : type,
    endpoint,
    regions: region && { [region]: {} },
    config: Object.keys(settings).length > 0 ? settings : undefined,
  };
}

async function listClouds(options: ControllerOptions & FormatOptions): Promise<void> {
  const clouds = await readClouds(options.controller);
  const rows = clouds.map(({ name, type, region, endpoint }) => [name, type, region, endpoint]);
  await printAs(
    options.format,
    Object.fromEntries(clouds.map((cloud) => [cloud.name, jujuCloud(cloud)])),
    () => table(['Cloud', 'Type', 'Default region', 'Endpoint'], rows),
  );
}

async function showCloud(
  name: string,
  options: ControllerOptions & FormatOptions<DataFormat>,
): Promise<void> {
  const cloud = (await readClouds(options.controller)).find((each) => each.name === name);
  if (!cloud) throw new CommandError(`cloud "${name}" not found`, 'Run "wisp clouds" to list the clouds.');
  await printData(options.format, { name, ...jujuCloud(cloud) });
}

async function addCloud(
  name: string,
  argument: string | undefined,
  options: ControllerOptions & { file?: string },
): Promise<void> {
  const file = argument ?? options.file;
  if (file === undefined || (argument && options.file))
    throw new UsageError('name one file, as an argument or with -f');
  const { readCloudFile } = await import('../cloud/files.ts');
  const cloud = await readCloudFile(file, name);
  const { client, controller } = await connect(options.controller);
  await client.call('addCloud', cloud);
  print([
    `Added cloud "${name}" to controller "${controller.name}".`,
    `Next, run "wisp add-credential ${name} -f FILE".`,
  ]);
}

async function updateCloud(name: string, options: ControllerOptions & { file: string }): Promise<void> {
  const { readCloudFile } = await import('../cloud/files.ts');
  const { name: cloud, ...definition } = await readCloudFile(options.file, name);
  await (await connect(options.controller)).client.call('updateCloud', { cloud, ...definition });
  print(`Updated cloud "${name}".`);
}

export async function removeCloud(cloud: string, options: ControllerOptions): Promise<void> {
  const { warning } = await (await connect(options.controller)).client.call('removeCloud', { cloud });
  print(`Removed cloud "${cloud}".`);
  if (warning) warn(warning);
}

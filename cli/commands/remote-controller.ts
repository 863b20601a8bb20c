import type { Command } from 'commander';
import { readAll } from '../../shared/contract/api/paging.ts';
import { controllerName } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { type ControllerOptions, connect, controllerOption } from '../connection.ts';
import { UsageError } from '../errors.ts';
import { findController } from '../home/controllers.ts';
import { readSettings } from '../home/settings.ts';
import { valid } from '../input/values.ts';
import { type FormatOptions, formatOption, printAs } from '../output/format.ts';
import { print } from '../output/print.ts';
import { remoteControllerData, remoteControllerLines } from '../views/offers.ts';

export function addRemoteControllerCommands(program: Command): void {
  defineCommand(program, {
    name: 'remote-controllers',
    action: 'list remote controllers',
    summary: 'list the controllers that this one polls for offers',
    details: 'One is polled for as long as a SAAS needs it, and no longer.',
    examples: ['remote-controllers'],
  })
    .addOption(controllerOption())
    .addOption(formatOption())
    .action(listRemotes);

  defineCommand(program, {
    name: 'update-remote-controller',
    action: 'update remote controller',
    summary: 'give a remote controller its new address',
    details: 'The controller at that address must prove that it is the same one. For controller admins.',
    examples: [
      'update-remote-controller prod https://wisp.example.com',
      'update-remote-controller prod prod',
    ],
  })
    .argument('<remote>', 'its name or UUID in "wisp remote-controllers"', valid(controllerName))
    .argument('<address>', 'a URL, or a controller in "wisp controllers" whose address to take')
    .addOption(controllerOption())
    .action(updateRemote);
}

async function listRemotes(options: ControllerOptions & FormatOptions): Promise<void> {
  const { client, controller } = await connect(options.controller);
  const remotes = await readAll((cursor) => client.call('listRemoteControllers', { cursor }));
  await printAs(options.format, remotes.map(remoteControllerData), () =>
    remotes.length > 0
      ? remoteControllerLines(remotes, Date.now())
      : [`Controller "${controller.name}" polls no remote controller.`],
  );
}

async function urlOf(address: string): Promise<string> {
  if (/^https?:\/\//i.test(address)) return address;
  const known = findController(await readSettings(), address);
  if (known) return known.apiUrl;
  throw new UsageError(
    `${JSON.stringify(address)} is neither a URL nor a controller that this client knows`,
    'Give an address that starts with https://, or a name from "wisp controllers".',
  );
}

async function updateRemote(remote: string, address: string, options: ControllerOptions): Promise<void> {
  const url = await urlOf(address);
  const { client } = await connect(options.controller);
  const updated = await client.call('updateRemoteController', { controller: remote, url });
  print(`Remote controller "${updated.name}" is at ${updated.url}`);
}

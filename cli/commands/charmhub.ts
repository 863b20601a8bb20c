import { constants } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { hasCode } from '../../shared/contract/errors.ts';
import { baseName } from '../../shared/contract/names.ts';
import { charmhubName } from '../charm/reference.ts';
import { withScratchFile } from '../charm/scratch.ts';
import { parseChannel } from '../charmhub/channel.ts';
import type { Charmhub } from '../charmhub/client.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelFromEnvironment, modelOption } from '../connection.ts';
import { CommandError } from '../errors.ts';
import { channelOption, type ReleaseOptions, revisionOption } from '../flags/charm.ts';
import { readSettings } from '../home/settings.ts';
import { oneOf, valid } from '../input/values.ts';
import { type FormatOptions, formatOption, printAs } from '../output/format.ts';
import { print } from '../output/print.ts';
import { table } from '../output/table.ts';
import { interruptible } from '../waiting.ts';

export function addCharmhubCommands(program: Command): void {
  const infoCommand = defineCommand(program, {
    name: 'info',
    action: 'describe the charm',
    summary: 'describe a charm or bundle on Charmhub, with its channels',
    examples: ['info postgresql', 'info postgresql --channel 14/stable --config'],
  }).argument('<charm>', 'its name', charmhubName);
  addPlatformOptions(infoCommand)
    .option('--config', "also list the charm's options")
    .addOption(formatOption())
    .action(info);

  const findCommand = defineCommand(program, {
    name: 'find',
    action: 'search Charmhub',
    summary: 'search Charmhub for charms and bundles',
    examples: ['find postgres', 'find --category databases --type charm'],
  }).argument('[query]', 'what to search for');
  addHubOptions(findCommand)
    .option('--type <type>', 'charm, bundle or all', oneOf('type', ['charm', 'bundle', 'all']))
    .option('--category <name>', 'only this category')
    .option('--publisher <name>', "only this publisher's")
    .addOption(channelOption())
    .addOption(formatOption())
    .action(find);

  const downloadCommand = defineCommand(program, {
    name: 'download',
    action: 'download',
    summary: 'download a charm or bundle from Charmhub, and check its hash',
    examples: ['download postgresql --channel 14/stable'],
  }).argument('<charm>', 'its name', charmhubName);
  addPlatformOptions(downloadCommand)
    .addOption(revisionOption().conflicts(['channel', 'base']))
    .option('--filepath <file>', 'where to save it (default: NAME_rREVISION.charm)')
    .option('--no-progress', 'accepted as in Juju; no progress is ever shown')
    .action(download);
}

interface HubOptions extends ModelOptions {
  charmhubUrl?: string;
}

interface PlatformOptions extends HubOptions, ReleaseOptions {
  base?: string;
  arch?: string;
}

function addHubOptions(command: Command): Command {
  return command
    .addOption(modelOption())
    .option('--charmhub-url <url>', "Charmhub's address (default: the model's charmhub-url)");
}

function addPlatformOptions(command: Command): Command {
  return addHubOptions(command)
    .addOption(channelOption())
    .option('--base <base>', 'the base, such as ubuntu@24.04', valid(baseName))
    .option('--arch <architecture>', 'the architecture, such as amd64');
}

/** These commands need no model, but follow the setting of one that is current. */
async function openHub(options: HubOptions, signal?: AbortSignal): Promise<Charmhub> {
  const { Charmhub } = await import('../charmhub/client.ts');
  if (options.charmhubUrl !== undefined) return new Charmhub(options.charmhubUrl, signal);
  const { controllers, currentController } = await readSettings();
  const hasModel =
    options.model ??
    modelFromEnvironment() ??
    controllers.find(({ name }) => name === currentController)?.currentModel;
  return hasModel
    ? Charmhub.of(await connectToModel(options.model), signal)
    : new Charmhub(undefined, signal);
}

async function info(
  name: string,
  options: PlatformOptions & FormatOptions & { config?: boolean },
): Promise<void> {
  const { describeInfo, infoLines } = await import('../views/charmhub.ts');
  const { channel, base, arch } = options;
  const reply = await (await openHub(options)).info(name, channel);
  const shown = describeInfo(reply, { ...(channel && parseChannel(channel)), base, arch });
  await printAs(options.format, shown, () => infoLines(shown, options.config === true));
}

interface FindOptions extends HubOptions, FormatOptions, ReleaseOptions {
  type?: string;
  category?: string;
  publisher?: string;
}

async function find(query: string | undefined, options: FindOptions): Promise<void> {
  const { type, category, publisher, channel } = options;
  const given = Object.entries({ type: type === 'all' ? undefined : type, category, publisher, channel });
  const filters = Object.fromEntries(given.flatMap(([key, value]) => (value ? [[key, value]] : [])));
  const matches = await (await openHub(options)).find({ q: query ?? '', ...filters });
  const shown = matches.map(({ type, id, name, result, 'default-release': release }) => ({
    type,
    id,
    name,
    publisher: result.publisher?.['display-name'] ?? '',
    summary: result.summary.replace(/\s+/g, ' ').trim(),
    version: release?.revision?.version ?? '',
    'store-url': result['store-url'],
  }));
  await printAs(options.format, shown, () =>
    shown.length === 0
      ? ['Nothing matches.']
      : table(
          ['Name', 'Type', 'Version', 'Publisher', 'Summary'],
          shown.map((each) => [each.name, each.type, each.version, each.publisher, each.summary]),
        ),
  );
}

function download(name: string, options: PlatformOptions & { filepath?: string }): Promise<void> {
  return interruptible(async (signal) => {
    const { DEFAULT_ARCHITECTURE, findRelease } = await import('../charmhub/release.ts');
    const hub = await openHub(options, signal);
    const release = await findRelease(hub, {
      ...options,
      name,
      architecture: options.arch ?? DEFAULT_ARCHITECTURE,
    });
    const what = `revision ${release.revision} of "${name}"`;
    const target = options.filepath ?? `${name}_r${release.revision}.${release.type}`;
    await withScratchFile(async (path) => {
      await hub.download(what, release.download, path);
      await copyFile(path, target, constants.COPYFILE_EXCL).catch((error) => {
        if (!hasCode(error, 'EEXIST')) throw error;
        throw new CommandError(
          `${target} exists already`,
          'Remove it, or name another file with --filepath.',
        );
      });
    });
    print(`Saved ${what} as ${target}.`);
  });
}

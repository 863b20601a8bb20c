import type { Command } from 'commander';
import type { CharmResource, CharmResourceReport } from '../../shared/contract/api/schemas/charm-resource.ts';
import { formatBytes } from '../../shared/contract/limits.ts';
import { applicationName } from '../../shared/contract/names.ts';
import type { CharmResourceChoices } from '../charm/charm-resources.ts';
import { reportFollowers } from '../charm/followers.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelOption } from '../connection.ts';
import { addCharmResource, channelOption, type ReleaseOptions } from '../flags/charm.ts';
import { valid } from '../input/values.ts';
import { type FormatOptions, formatOption, printAs } from '../output/format.ts';
import { print } from '../output/print.ts';
import { table } from '../output/table.ts';
import { interruptible } from '../waiting.ts';

export function addCharmResourceCommands(program: Command): void {
  defineCommand(program, {
    name: 'attach-resource',
    action: 'attach resource',
    summary: "give an application's resource a new file",
    details: 'Each unit then runs upgrade-charm and config-changed.',
    examples: ['attach-resource web site=./site.tgz', 'attach-resource etcd snapshot=3'],
  })
    .argument('<application>', 'the application', valid(applicationName))
    .argument('<name=file|revision...>', 'a file, or a revision on Charmhub', addCharmResource)
    .addOption(modelOption())
    .action(attachCharmResource);

  defineCommand(program, {
    name: 'resources',
    aliases: ['list-resources'],
    action: 'list resources',
    summary: "list an application's resources",
    examples: ['resources web'],
  })
    .argument('<application>', 'the application', valid(applicationName))
    .addOption(modelOption())
    .addOption(formatOption())
    .action(listAttached);

  defineCommand(program, {
    name: 'charm-resources',
    aliases: ['list-charm-resources'],
    action: 'list resources',
    summary: "list a charm's resources, with their revisions on Charmhub",
    examples: ['charm-resources etcd --channel 1.30'],
  })
    .argument('<charm>', 'a name on Charmhub, or a path')
    .addOption(modelOption())
    .addOption(channelOption())
    .addOption(formatOption())
    .action(listDeclared);
}

async function attachCharmResource(
  application: string,
  choices: CharmResourceChoices,
  options: ModelOptions,
): Promise<void> {
  const connection = await connectToModel(options.model);
  const { client, model } = connection;
  const { findCharmResources, uploadCharmResources } = await import('../charm/charm-resources.ts');
  const charm = await client.call('getCharm', { model, application });
  const sources = await findCharmResources(connection, { ...charm, released: [] }, choices, charm.resources);
  if (sources.length === 0) return print(`"${application}" has that revision already.`);
  const resources = await interruptible((signal) => uploadCharmResources(connection, sources, signal));
  const { units } = await client.call('refresh', { model, application, resources });
  print(sources.map(({ name }) => `Attached resource "${name}" to "${application}".`));
  reportFollowers(connection, units, 'the resource');
}

function declaration({ name, type, filename, description }: CharmResource): Record<string, unknown> {
  return { name, type, path: filename, description };
}

async function listAttached(application: string, options: ModelOptions & FormatOptions): Promise<void> {
  const { client, model } = await connectToModel(options.model);
  const charm = await client.call('getCharm', { model, application });
  const all = (charm.description.resources ?? []).map((declared) => ({
    declared,
    file: charm.resources.find(({ name }) => name === declared.name),
  }));
  const resources = all.map(({ declared, file }) => ({
    resourceid: `${application}/${declared.name}`,
    applicationId: application,
    ...declaration(declared),
    origin: file?.origin === 'charmhub' ? 'store' : 'upload',
    used: file !== undefined,
    revision: String(file?.revision ?? '-'),
    sha256: file?.sha256,
    size: file?.size ?? 0,
    timestamp: file?.attachedAt,
    username: file?.user,
  }));
  const cells = (file: CharmResourceReport | undefined): (string | number)[] =>
    file
      ? [
          file.origin === 'charmhub' ? 'charmhub' : file.user,
          file.revision ?? file.attachedAt,
          formatBytes(file.size),
        ]
      : ['-', '-', '-'];
  await printAs(options.format, { resources }, () =>
    all.length === 0
      ? ['No resources to display.']
      : table(
          ['Resource', 'Supplied by', 'Revision', 'Size'],
          all.map(({ declared, file }) => [declared.name, ...cells(file)]),
        ),
  );
}

async function listDeclared(
  reference: string,
  options: ModelOptions & FormatOptions & ReleaseOptions,
): Promise<void> {
  const connection = await connectToModel(options.model);
  const { resolveCharm } = await import('../charm/resolve.ts');
  const charm = await interruptible((signal) =>
    resolveCharm(connection, { charm: reference, channel: options.channel, force: true }, signal),
  );
  await charm.dispose();
  const resources = (charm.description.resources ?? []).map((declared) => {
    const { revision, download } = charm.resources.find(({ name }) => name === declared.name) ?? {};
    const origin = download ? 'store' : 'upload';
    return {
      ...declaration(declared),
      name: declared.name,
      origin,
      revision,
      sha256: download?.sha256,
      size: download?.size,
    };
  });
  await printAs(options.format, resources, () =>
    resources.length === 0
      ? ['No resources to display.']
      : table(
          ['Resource', 'Revision'],
          resources.map(({ name, revision }) => [name, revision ?? '-']),
        ),
  );
}

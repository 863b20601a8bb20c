import { type Command, Option } from 'commander';
import type { StorageRequest } from '../../shared/contract/api/routes/application.ts';
import type { CharmReport } from '../../shared/contract/api/routes/charm.ts';
import type { Input, Output } from '../../shared/contract/api/routes/index.ts';
import { applicationName, baseName } from '../../shared/contract/names.ts';
import { listed } from '../../shared/contract/text/words.ts';
import type { CharmResourceChoices } from '../charm/charm-resources.ts';
import { checkCharmConfig } from '../charm/config.ts';
import { reportFollowers } from '../charm/followers.ts';
import { describeCharm, isLocalCharm, refuseAmbiguous } from '../charm/reference.ts';
import type { CharmChoice } from '../charm/resolve.ts';
import { onTrackOf } from '../charmhub/channel.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelConnection, type ModelOptions, modelOption } from '../connection.ts';
import { CommandError } from '../errors.ts';
import { channelOption, charmResourceOption, type ReleaseOptions, revisionOption } from '../flags/charm.ts';
import { readAssignments, withFileValues } from '../input/assignments.ts';
import { each, storageRequest, valid } from '../input/values.ts';
import { print, warn } from '../output/print.ts';
import { Rehearsal } from '../rehearsal.ts';
import { interruptible } from '../waiting.ts';

export function addRefreshCommand(program: Command): void {
  defineCommand(program, {
    name: 'refresh',
    action: 'refresh',
    summary: 'give an application a new charm',
    details:
      'Without --path or --switch it takes the latest revision in its channel on Charmhub. Each unit then runs ' +
      'upgrade-charm and config-changed. A unit in error waits until it is resolved, or until --force-units, which needs no new charm.',
    examples: ['refresh store --path ./examples/store', 'refresh postgresql --channel 16/stable'],
  })
    .argument('<application>', 'the application', valid(applicationName))
    .addOption(modelOption())
    .addOption(
      new Option('--path <charm>', 'a directory or .charm file with the same charm').conflicts([
        'switch',
        'channel',
        'revision',
      ]),
    )
    .option('--switch <charm>', 'a different charm: a path, or a name on Charmhub')
    .addOption(channelOption())
    .addOption(revisionOption())
    .option('--base <base>', 'choose the charm for this base, and give it to new machines', valid(baseName))
    .option('--config <key=value|file>', 'an option, or a YAML file of them; may be repeated', each(String))
    .addOption(charmResourceOption())
    .option(
      '--storage <name=pool,count,size>',
      'storage that the charm adds, or that new units get; may be repeated',
      each(storageRequest),
    )
    .option('--trust', "let it read the model's cloud credential; see the trust command")
    .option('--force', 'take a charm that assumes what Wisp does not provide')
    .option('--force-base', "take a charm that does not support the application's base")
    .option('--force-units', 'give the charm at once to units in error, which retry their hook with it')
    .option('--dry-run', 'say what would happen, or why it would be refused, and change nothing')
    .action(refresh);
}

interface RefreshOptions extends ModelOptions, ReleaseOptions {
  path?: string;
  switch?: string;
  base?: string;
  config?: string[];
  resource?: CharmResourceChoices;
  storage?: StorageRequest[];
  trust?: boolean;
  force?: boolean;
  forceBase?: boolean;
  forceUnits?: boolean;
  dryRun?: boolean;
}

async function refresh(application: string, options: RefreshOptions): Promise<void> {
  const connection = await connectToModel(options.model);
  const present = await connection.client.call('getCharm', { model: connection.model, application });
  const choice = chooseCharm(application, present, options);
  const [{ resolveCharm }, { prepareRefresh, uploadsTo }] = await Promise.all([
    import('../charm/resolve.ts'),
    import('../charm/install.ts'),
  ]);
  await interruptible(async (signal) => {
    const charm = choice && (await resolveCharm(connection, choice, signal));
    try {
      const { description, origin } = charm ?? present;
      const { name } = description;
      if (options.path !== undefined && name !== present.name) {
        const cause = `"${application}" runs charm "${present.name}", and this is "${name}"`;
        throw new CommandError(cause, 'Use --switch in place of --path if that is meant.');
      }
      const assignments = await withFileValues(await readAssignments(options.config, application));
      const { set: config, reset } = checkCharmConfig(description.options, assignments);
      const { base, storage, resource: resources, trust, forceUnits } = options;
      const refreshment = { application, base, config, reset, storage, resources, trust, forceUnits };
      const rehearsal = options.dryRun ? new Rehearsal(connection) : undefined;
      const uploads = rehearsal?.uploads ?? uploadsTo(connection, signal);
      const request = await prepareRefresh(connection, charm, refreshment, uploads);
      const done = await (rehearsal?.call('refresh', request) ?? connection.client.call('refresh', request));
      if (rehearsal) print('A dry run changes nothing. A refresh would say:');
      report(connection, request, done, describeCharm(name, origin, done.revision));
    } finally {
      await charm?.dispose();
    }
  });
}

function report(
  connection: ModelConnection,
  request: Input<'refresh'>,
  done: Output<'refresh'>,
  charm: string,
): void {
  const { application, resources = [] } = request;
  const isIdle = resources.length + done.changed.length + done.units.length === 0;
  if (request.charm) print(`Refreshed "${application}" to ${charm}.`);
  else
    print(
      isIdle
        ? `"${application}" is already up-to-date, with ${charm}.`
        : `"${application}" stays with ${charm}.`,
    );
  if (!request.charm && done.changed.length > 0) print(`Changed its ${listed(done.changed)}.`);
  if (resources.length > 0)
    print(`Attached new files to resources: ${resources.map(({ name }) => name).join(', ')}.`);
  if (done.droppedOptions.length > 0) {
    warn(`the new charm does not take the values that were set for ${listed(done.droppedOptions, 50)}`);
  }
  reportFollowers(
    connection,
    done.units,
    request.charm || resources.length === 0 ? 'this charm' : 'the resources',
  );
}

/** Gives nothing when only the units are to be forced to the local charm that the application has. */
function chooseCharm(
  application: string,
  { origin, base, resources }: CharmReport,
  options: RefreshOptions,
): CharmChoice | undefined {
  const { path, channel, revision, force, forceBase = false } = options;
  const hub = origin.source === 'charmhub' ? origin : undefined;
  const common = {
    channel,
    revision,
    base: options.base ?? base,
    supplied: [...Object.keys(options.resource ?? {}), ...resources.map(({ name }) => name)],
    architecture: hub?.architecture,
    force,
    forceBase,
  };
  if (path !== undefined) return { ...common, charm: isLocalCharm(path) ? path : `./${path}` };
  if (options.switch !== undefined) {
    refuseAmbiguous(options.switch);
    return { ...common, charm: options.switch };
  }
  if (hub)
    return { ...common, charm: `ch:${hub.name}`, channel: onTrackOf(hub.channel, channel ?? hub.channel) };
  if (options.forceUnits && channel === undefined && revision === undefined) return undefined;
  throw new CommandError(
    `"${application}" runs a local charm`,
    'Give the new one with --path, or one on Charmhub with --switch.',
  );
}

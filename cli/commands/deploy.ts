import type { Command } from 'commander';
import type { StorageRequest } from '../../shared/contract/api/routes/application.ts';
import { applicationName } from '../../shared/contract/names.ts';
import type { BundleOptions } from '../bundle/deploy.ts';
import { addBundleOptions, refuseMisplacedFlags } from '../bundle/options.ts';
import type { CharmResourceChoices } from '../charm/charm-resources.ts';
import { checkCharmConfig } from '../charm/config.ts';
import { readDefaultBase } from '../charm/default-base.ts';
import { describeCharm, isLocalCharm, refuseAmbiguous } from '../charm/reference.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelConnection } from '../connection.ts';
import { UsageError } from '../errors.ts';
import { channelOption, charmResourceOption, type ReleaseOptions, revisionOption } from '../flags/charm.ts';
import { baseOption, constraintsOption, type MachineOptions, warnOfIgnored } from '../flags/constraints.ts';
import { addUnitOptions, checkUnitOptions, describeUnits, type UnitOptions } from '../flags/units.ts';
import { readAssignments, withFileValues } from '../input/assignments.ts';
import { each, storageRequest, valid } from '../input/values.ts';
import { print } from '../output/print.ts';
import { Rehearsal } from '../rehearsal.ts';
import { interruptible } from '../waiting.ts';

export function addDeployCommand(program: Command): void {
  const deployCommand = defineCommand(program, {
    name: 'deploy',
    action: 'deploy',
    summary: 'deploy a charm or a bundle, from Charmhub, a directory or a file',
    examples: [
      'deploy postgresql --channel 14/stable',
      'deploy ./examples/store',
      'deploy ./mysql.charm db -n 3 --config db.yaml --storage data=10G',
      'deploy ./shop.yaml --overlay prod.yaml --dry-run',
    ],
  })
    .argument('<charm|bundle>', 'a name on Charmhub, or a path such as ./NAME')
    .argument('[application]', "the application's name (default: the charm's)", valid(applicationName));
  addUnitOptions(deployCommand, 0)
    .option('--config <key=value|file>', 'an option, or a YAML file of them; may be repeated', each(String))
    .option(
      '--storage <name=pool,count,size>',
      'storage for each unit; may be repeated',
      each(storageRequest),
    )
    .addOption(charmResourceOption())
    .addOption(channelOption())
    .addOption(revisionOption())
    .option('--force', "skip the checks of a charm's base and assumptions, and those of a bundle that say so")
    .option('--trust', "let it read the model's cloud credential; see the trust command")
    .addOption(baseOption())
    .addOption(constraintsOption())
    .option('--dry-run', 'say what would be deployed, or why it would be refused, and change nothing');
  addBundleOptions(deployCommand).action(deploy);
}

interface DeployOptions extends UnitOptions, MachineOptions, ReleaseOptions, BundleOptions {
  resource?: CharmResourceChoices;
  config?: string[];
  storage?: StorageRequest[];
}

async function deploy(
  reference: string,
  application: string | undefined,
  options: DeployOptions,
  command: Command,
): Promise<void> {
  checkUnitOptions(options);
  refuseAmbiguous(reference);
  const connection = await connectToModel(options.model);
  const { findBundle } = await import('../bundle/sources.ts');
  // Ctrl-C must not leave a packed copy of a charm behind.
  await interruptible(async (signal) => {
    const bundle = await findBundle(connection, reference, options, signal);
    if (!bundle) {
      refuseMisplacedFlags(command, 'charm');
      return deployOneCharm(connection, reference, application, options, signal);
    }
    refuseMisplacedFlags(command, isLocalCharm(reference) ? 'local bundle' : 'bundle');
    const { deployBundle } = await import('../bundle/deploy.ts');
    return deployBundle(connection, bundle, options, signal);
  });
}

async function deployOneCharm(
  connection: ModelConnection,
  reference: string,
  application: string | undefined,
  options: DeployOptions,
  signal: AbortSignal,
): Promise<void> {
  if (options.revision !== undefined && options.channel === undefined && !isLocalCharm(reference)) {
    throw new UsageError('--revision needs --channel, which a later refresh follows');
  }
  const [{ resolveCharm }, { prepareDeploy, uploadsTo }] = await Promise.all([
    import('../charm/resolve.ts'),
    import('../charm/install.ts'),
  ]);
  const defaultBase = await readDefaultBase(connection, signal);
  const supplied = Object.keys(options.resource ?? {});
  const charm = await resolveCharm(
    connection,
    { ...options, charm: reference, defaultBase, supplied },
    signal,
  );
  try {
    const name = application ?? charm.description.name;
    const what = `"${name}" from ${describeCharm(charm.description.name, charm.origin)}`;
    const assignments = await withFileValues(await readAssignments(options.config, name));
    const { set: config } = checkCharmConfig(charm.description.options, assignments);
    const {
      numUnits: units,
      to,
      storage,
      attachStorage,
      base,
      constraints,
      trust,
      resource: resources,
    } = options;
    const deployment = {
      name,
      units,
      to,
      base,
      constraints,
      config,
      storage,
      attachStorage,
      resources,
      trust,
    };
    const rehearsal = options.dryRun ? new Rehearsal(connection) : undefined;
    const request = await prepareDeploy(
      connection,
      charm,
      deployment,
      rehearsal?.uploads ?? uploadsTo(connection, signal),
    );
    const deployed = await (rehearsal?.call('deploy', request) ?? connection.client.call('deploy', request));
    await warnOfIgnored(connection, constraints);
    print(
      rehearsal
        ? `Would deploy ${what}${charm.base ? `, on ${charm.base}` : ''}.`
        : `Deployed ${what}, with ${describeUnits(deployed.units)}.`,
    );
  } finally {
    await charm.dispose();
  }
}

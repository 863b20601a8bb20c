import type { Command } from 'commander';
import { messageOf } from '../../shared/contract/errors.ts';
import { controllerName } from '../../shared/contract/names.ts';
import { counted } from '../../shared/contract/text/words.ts';
import { defineCommand } from '../command.ts';
import { CommandError } from '../errors.ts';
import { forgetController, requireController, requireLocal } from '../home/controllers.ts';
import { type ControllerRecord, type LocalHost, readSettings, updateSettings } from '../home/settings.ts';
import { addPromptOptions, confirmByName, type PromptOptions } from '../input/prompt.ts';
import { valid } from '../input/values.ts';
import { accountStays, describeAccount } from '../kubernetes/accounts.ts';
import { NOTHING_STRANDED, type Stranded, strandedBy } from '../local/stranded.ts';
import { print, printError, warn } from '../output/print.ts';
import { indent } from '../output/table.ts';

export function addKillControllerCommand(program: Command): void {
  const command = defineCommand(program, {
    name: 'kill-controller',
    action: 'kill the controller',
    summary: 'delete a local controller with all its models and machines',
    details:
      'It works whether or not the controller runs. No teardown hook runs, and disable-command does not stop it. It reaches only this host: enrolled hosts keep their agents until release-host is run on them, and resources in EC2, LXD or Kubernetes need destroy-controller.',
    examples: ['kill-controller dev', 'kill-controller dev --destroy-storage --no-prompt'],
  })
    .argument('<name>', 'the controller', valid(controllerName))
    .option(
      '--destroy-storage',
      'delete its volumes too; otherwise they are kept, though rootfs and tmpfs storage goes with its machine',
    )
    .option(
      '--abandon-resources',
      'go on in spite of resources in EC2, LXD or Kubernetes, which it lists, or of a controller too broken to name them',
    );
  addPromptOptions(command).action(killController);
}

interface KillOptions extends PromptOptions {
  destroyStorage?: true;
  abandonResources?: true;
}

async function killController(name: string, options: KillOptions): Promise<void> {
  const settings = await readSettings();
  const unfinished = settings.bootstrapping.find((entry) => entry.name === name);
  const local = unfinished?.local ?? requireLocal(settings, name);
  const { resourcesOf, killLocal } = await import('../local/kill.ts');
  const { resources, accounts } = unfinished
    ? NOTHING_STRANDED
    : await findStranded(requireController(settings, name), local, options);
  const { hosts, abandoned } = sortOut(resources);
  if (abandoned.length > 0 && !options.abandonResources) {
    const advice = `Run "wisp destroy-controller ${name} --destroy-all-models", or add --abandon-resources.`;
    throw new CommandError(
      `only it keeps track of ${counted(abandoned.length, 'cloud resource')}`,
      [...indent(abandoned), advice].join('\n'),
    );
  }
  if (options.prompt) {
    const { machines, volumes } = await resourcesOf(local);
    const summary = [
      `will remove controller ${name} and all its models`,
      `- will delete ${counted(machines.length, 'machine')}, with any rootfs or tmpfs storage, without running any hook`,
      `- will ${options.destroyStorage ? 'delete' : 'keep'} ${counted(volumes.length, 'storage volume')}`,
      ...hosts.map((host) => `- will leave its agent on ${host}`),
      ...abandoned.map((each) => `- will abandon ${each}`),
      ...accounts.map((account) => `- will leave ${describeAccount(account)}`),
    ];
    await confirmByName(summary, 'controller', name);
  }
  if (abandoned.length > 0) printError(['WARNING nothing will delete these any more:', ...indent(abandoned)]);
  const { machines, volumes, kept, remains } = await killLocal(local, options.destroyStorage === true);
  await updateSettings((latest) => forgetController(latest, name));
  const storage =
    options.destroyStorage && volumes.length > 0 ? ` and ${counted(volumes.length, 'storage volume')}` : '';
  print(`Controller "${name}" is gone, with ${counted(machines.length, 'machine')}${storage}.`);
  if (kept.length > 0) print(['Its storage is kept in:', ...indent(kept)]);
  if (hosts.length > 0)
    warn(`enrolled hosts keep their agents; run "wisp release-host" on ${hosts.join(', ')}`);
  for (const account of accounts) warn(accountStays(account));
  if (remains) print(`All that it kept or released is under ${remains}`);
}

async function findStranded(
  controller: ControllerRecord,
  local: LocalHost,
  { abandonResources }: KillOptions,
): Promise<Stranded> {
  try {
    return await strandedBy(controller, local);
  } catch (error) {
    const cause = `the controller cannot say whether it has anything on other hosts or clouds: ${messageOf(error)}`;
    if (!abandonResources)
      throw new CommandError(cause, 'Only it keeps track of them. Mend that, or add --abandon-resources.');
    warn(cause);
    return NOTHING_STRANDED;
  }
}

function sortOut(stranded: Stranded['resources']): { hosts: string[]; abandoned: string[] } {
  return {
    hosts: stranded.flatMap(
      ({ capabilities, kind, address }) =>
        (capabilities.enrolledHosts && kind === 'machine' && address) || [],
    ),
    abandoned: stranded
      .filter(({ capabilities }) => !capabilities.enrolledHosts)
      .map(
        ({ id, kind, model, cloud, capabilities, location }) =>
          // On Kubernetes a location begins with its own kind.
          `${capabilities.pods && location ? location : `${kind} ${location ?? id}`} of model ${model}, in cloud ${cloud}`,
      ),
  };
}

import type { Command } from 'commander';
import { startHost, stopHost } from '../../infra/local/control.ts';
import { controllerName } from '../../shared/contract/names.ts';
import { refuseDowngrade } from '../../shared/contract/stack/release.ts';
import { defineCommand } from '../command.ts';
import { type ControllerOptions, connect, controllerOption } from '../connection.ts';
import { UsageError } from '../errors.ts';
import { checkSettingsFor, parametersOf } from '../flags/controller-settings.ts';
import { notBootstrappedHere } from '../home/controllers.ts';
import { controllerDirectories } from '../home/paths.ts';
import { readAssignments } from '../input/assignments.ts';
import { each, valid } from '../input/values.ts';
import { print } from '../output/print.ts';

export function addUpgradeControllerCommand(program: Command): void {
  defineCommand(program, {
    name: 'upgrade-controller',
    action: 'upgrade the controller',
    summary: 'move a controller to the release of this client, or change its settings',
    details:
      'On AWS it deploys the stack again, and a local controller is restarted. Models, users and the settings that you do not name stay as they are.',
    examples: ['upgrade-controller', 'upgrade-controller prod --config force-grace=30s'],
  })
    .argument('[name]', 'the controller (default: the current one)', valid(controllerName))
    .addOption(controllerOption())
    .option('--config <key=value|file>', 'a setting, as for bootstrap; may be repeated', each(String))
    .action(upgradeController);
}

async function upgradeController(
  name: string | undefined,
  options: ControllerOptions & { config?: string[] },
): Promise<void> {
  if (name && options.controller) throw new UsageError('name the controller once, as an argument or with -c');
  const parameters = parametersOf(await readAssignments(options.config));
  const { client, controller } = await connect(name ?? options.controller);
  checkSettingsFor(controller.aws ? 'aws' : 'local', parameters);
  const redeploy =
    controller.aws && (await (await import('../aws/deploy.ts')).prepareRedeploy(controller.aws));
  refuseDowngrade((await client.call('identity', {})).version);
  if (redeploy) {
    await redeploy(parameters);
  } else if (controller.local) {
    const directory = controllerDirectories(controller.local.id).data;
    await stopHost(directory);
    await startHost({ directory, parameters });
  } else {
    throw notBootstrappedHere(controller.name);
  }
  print(`Controller "${controller.name}" runs Wisp ${(await client.call('identity', {})).version}.`);
}

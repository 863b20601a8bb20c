import type { Command } from 'commander';
import { readAll } from '../../shared/contract/api/paging.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { applicationName, cloudName } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { type ControllerOptions, connect, controllerOption } from '../connection.ts';
import { CommandError } from '../errors.ts';
import { addPromptOptions } from '../input/prompt.ts';
import { valid, wholeNumber } from '../input/values.ts';
import { changeScale, type ScaleOptions } from '../kubernetes/scale.ts';
import { printError } from '../output/print.ts';
import { addRemovalOptions } from '../removal/options.ts';
import { removeCloud } from './cloud.ts';

export function addKubernetesCommands(program: Command): void {
  defineCommand(program, {
    name: 'add-k8s',
    action: 'add the cluster',
    summary: 'add a Kubernetes cluster as a cloud',
    details:
      'It reads KUBECONFIG as kubectl does, and makes a service account in the cluster for the controller.',
    examples: ['add-k8s prod', 'add-k8s staging --context-name staging-admin'],
  })
    .argument('<name>', 'the name of the new cloud', valid(cloudName))
    .option('--context-name <context>', 'the context in the kubeconfig (default: its current one)')
    .addOption(controllerOption())
    .action(addK8s);

  defineCommand(program, {
    name: 'remove-k8s',
    action: 'remove the cluster',
    summary: 'remove a Kubernetes cloud, and the service account that add-k8s made',
    details: 'It is refused while a model or a leftover needs the cloud.',
    examples: ['remove-k8s prod'],
  })
    .argument('<name>', 'the cloud', valid(cloudName))
    .addOption(controllerOption())
    .action(removeK8s);

  const scale = defineCommand(program, {
    name: 'scale-application',
    action: 'scale application',
    summary: 'set how many units an application on Kubernetes has',
    details: 'The highest units go first. A unit that comes back has the same name and the same storage.',
    examples: ['scale-application store 3', 'scale-application store 1 --destroy-storage --until-gone'],
  })
    .argument('<application>', 'the application', valid(applicationName))
    .argument('<scale>', 'how many units', wholeNumber('the scale', 0, LIMITS.podsPerApplication))
    .option(
      '--destroy-storage',
      'delete the storage of the units that go; otherwise it is detached and kept',
    );
  addPromptOptions(addRemovalOptions(scale)).action(
    (application: string, to: number, options: ScaleOptions) => changeScale(application, { to }, options),
  );
}

async function addK8s(name: string, options: ControllerOptions & { contextName?: string }): Promise<void> {
  const { client, controller } = await connect(options.controller);
  const { addCluster } = await import('../kubernetes/add.ts');
  await addCluster(client, name, options.contextName);
  if (controller.local && !controller.local.tls)
    printError([
      'WARNING this controller listens only on loopback, where no pod can reach it. Before you deploy, run:',
      `  wisp stop-controller ${controller.name} && wisp start-controller ${controller.name} --listen ADDRESS`,
    ]);
}

async function removeK8s(name: string, options: ControllerOptions): Promise<void> {
  const { client } = await connect(options.controller);
  const cloud = (await readAll((cursor) => client.call('listClouds', { cursor }))).find(
    (each) => each.name === name,
  );
  if (cloud && cloud.type !== 'kubernetes')
    throw new CommandError(`cloud "${name}" is not a Kubernetes cluster`);
  await removeCloud(name, options);
}

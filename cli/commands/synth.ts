import { mkdir, readdir } from 'node:fs/promises';
import type { Command } from 'commander';
import { stackNameOf, writeAssembly } from '../../infra/assembly.ts';
import { controllerName } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { CommandError } from '../errors.ts';
import { valid } from '../input/values.ts';
import { print } from '../output/print.ts';

export function addSynthCommand(program: Command): void {
  defineCommand(program, {
    name: 'synth',
    action: 'write the stack',
    summary: 'write the stack that "bootstrap aws" deploys, without calling AWS',
    details:
      "It is a CDK cloud assembly: the CloudFormation template and the functions' code. The controller's settings are parameters of the template.",
    examples: ['synth prod', 'synth prod --output review'],
  })
    .argument('<name>', "the controller's name", valid(controllerName))
    .option('-o, --output <directory>', 'a new or empty directory (default: Wisp-NAME)')
    .action(synth);
}

async function synth(name: string, { output }: { output?: string }): Promise<void> {
  const stackName = stackNameOf(name);
  const directory = output ?? stackName;
  await mkdir(directory, { recursive: true });
  if ((await readdir(directory)).length > 0)
    throw new CommandError(`${directory} is not empty`, 'Remove it, or name another with --output.');
  print([
    `The template of stack ${stackName} is ${await writeAssembly(directory, stackName)}.`,
    `To deploy it yourself, give its directory to "cdk deploy --app", and run "wisp register --stack ${stackName}".`,
  ]);
}

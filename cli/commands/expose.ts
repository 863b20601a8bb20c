import type { Command } from 'commander';
import { cidr } from '../../shared/contract/api/schemas/exposure.ts';
import { applicationName, endpointName } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelOption } from '../connection.ts';
import { listOf, valid } from '../input/values.ts';

type Options = ModelOptions & { endpoints?: string[]; toCidrs?: string[] };

export function addExposeCommands(program: Command): void {
  defineCommand(program, {
    name: 'expose',
    action: 'expose',
    summary: 'let clients outside the model reach the ports that an application has opened',
    details:
      'Each call replaces the CIDRs of the endpoints that it names. Only on EC2 does Wisp keep a firewall. On Kubernetes it is refused, and elsewhere the choice is recorded.',
    examples: ['expose store', 'expose store --endpoints db --to-cidrs 10.0.0.0/24'],
  })
    .argument('<application>', 'the application', valid(applicationName))
    .addOption(modelOption())
    .option(
      '--endpoints <names>',
      'only the ports of these endpoints (default: all)',
      listOf(valid(endpointName)),
    )
    .option('--to-cidrs <cidrs>', 'only for these addresses (default: everyone)', listOf(valid(cidr)))
    .action(async (application: string, { model: reference, endpoints, toCidrs }: Options) => {
      const { client, model } = await connectToModel(reference);
      await client.call('expose', { model, application, endpoints, cidrs: toCidrs });
    });

  defineCommand(program, {
    name: 'unexpose',
    action: 'unexpose',
    summary: "close an application's ports to clients outside the model",
    examples: ['unexpose store', 'unexpose store --endpoints db'],
  })
    .argument('<application>', 'the application', valid(applicationName))
    .addOption(modelOption())
    .option('--endpoints <names>', 'only these endpoints (default: all)', listOf(valid(endpointName)))
    .action(async (application: string, { model: reference, endpoints }: Options) => {
      const { client, model } = await connectToModel(reference);
      await client.call('unexpose', { model, application, endpoints });
    });
}

import type { Command } from 'commander';
import type { ListenAddress } from '../../infra/local/control.ts';
import { controllerName } from '../../shared/contract/names.ts';

import { defineCommand } from '../command.ts';
import { UsageError } from '../errors.ts';
import { bootstrapCloud, type Site } from '../flags/cloud.ts';
import { ALL_SETTINGS, checkSettingsFor, parametersOf } from '../flags/controller-settings.ts';
import { listenAddress } from '../host/target.ts';
import { changeOf, readAssignments } from '../input/assignments.ts';
import { each, valid, wholeNumber } from '../input/values.ts';
import { bootstrapLocal } from '../local/bootstrap.ts';
import { print } from '../output/print.ts';
import { indent, table } from '../output/table.ts';
import { interruptible } from '../waiting.ts';
import { LISTEN_HELP, runningAt } from './local-controller.ts';

export function addBootstrapCommand(program: Command): void {
  const settings = Object.entries(ALL_SETTINGS).map(([name, { description }]) => [name, description]);
  defineCommand(program, {
    name: 'bootstrap',
    action: 'bootstrap',
    summary: 'start a new controller',
    details:
      'A local controller runs in the background on this host, and each machine of its local cloud is a sandbox there. With localhost or lxd, its default cloud is this host\'s LXD, and it listens with TLS on LXD\'s bridge. With manual/, it also gets a model "default" whose machine 0 is that host and whose settings --config takes too, and listens with TLS at the address that the host sees this one at, unless --listen names another. With aws, it deploys the stack Wisp-NAME with your usual AWS credentials.',
    examples: [
      'bootstrap local dev',
      'bootstrap local dev --port 17070 --config agent-lost-after=30s',
      'bootstrap localhost dev',
      'bootstrap aws/eu-west-1 prod --config alarm-email=ops@example.com',
      'bootstrap manual/ubuntu@db1.example lab',
    ],
  })
    .argument(
      '<cloud>',
      'local, localhost (or lxd), aws[/region], or manual/[user@]host[:port]',
      bootstrapCloud,
    )
    .argument('<name>', "the controller's name", valid(controllerName))
    .option(
      '--port <port>',
      'the loopback port of its API (default: a free one)',
      wholeNumber('--port', 1, 65_535),
    )
    .option('--listen <host[:port]>', LISTEN_HELP, listenAddress)
    .option('--config <key=value|file>', 'a setting, or a YAML file of them; may be repeated', each(String))
    .option('--no-switch', 'do not make it the current controller')
    .addHelpText('after', ['\nSettings:', ...indent(table(['', ''], settings).slice(1))].join('\n'))
    .action(bootstrap);
}

interface BootstrapOptions {
  port?: number;
  listen?: ListenAddress;
  config?: string[];
  switch: boolean;
}

async function bootstrap(site: Site, name: string, options: BootstrapOptions): Promise<void> {
  const { port, listen } = options;
  if (site.on === 'aws' && (port || listen))
    throw new UsageError('--port and --listen are not for a controller on AWS');
  const assignments = (await readAssignments(options.config)).filter(({ value }) => value !== null);
  // The first host is enrolled before anyone could change its model. The controller refuses a key that is unknown.
  const ofModel = assignments.filter(({ key }) => site.on === 'manual' && !Object.hasOwn(ALL_SETTINGS, key));
  const parameters = parametersOf(assignments.filter((each) => !ofModel.includes(each)));
  checkSettingsFor(site.on === 'aws' ? 'aws' : 'local', parameters);
  const request = { name, port, listen, parameters, makeCurrent: options.switch };
  if (site.on === 'manual') {
    const { bootstrapManual, FIRST_MODEL } = await import('../host/bootstrap.ts');
    const record = await interruptible((signal) =>
      bootstrapManual(site.target, request, changeOf(ofModel).set, signal),
    );
    return print([
      runningAt(name, record.apiUrl, record.local?.tls),
      `Model "${FIRST_MODEL}" has ${site.target.host} as machine 0.`,
    ]);
  }
  const ofLxd = site.on === 'localhost' && (await (await import('../lxd/localhost.ts')).findLocalLxd(listen));
  const { apiUrl, local } =
    site.on === 'aws'
      ? await (await import('../aws/deploy.ts')).bootstrapAws({ ...request, region: site.region })
      : await interruptible((signal) => bootstrapLocal({ ...request, ...ofLxd }, signal));
  print([
    runningAt(name, apiUrl, local?.tls),
    `Add a model with "wisp add-model NAME${options.switch ? '' : ` -c ${name}`}".`,
  ]);
}

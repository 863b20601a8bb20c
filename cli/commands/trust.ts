import { type Command, Option } from 'commander';
import { applicationName } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelOption } from '../connection.ts';
import { valid } from '../input/values.ts';
import { print, warn } from '../output/print.ts';

export function addTrustCommand(program: Command): void {
  defineCommand(program, {
    name: 'trust',
    action: 'change trust',
    summary: "let an application read the model's cloud credential",
    details:
      'Its hooks get it from credential-get, and so can anyone who may run code on its machines. Only controller ' +
      "admins may grant trust. The controller's own role is never given. On LXD, trust also allows a charm whose " +
      'lxd-profile.yaml can take the host.',
    examples: ['trust aws-integrator', 'trust aws-integrator --remove'],
  })
    .argument('<application>', 'the application', valid(applicationName))
    .addOption(modelOption())
    .option('--remove', 'take the trust away')
    .addOption(
      new Option('--scope <scope>', 'as in Juju; the credential always comes whole').choices(['cluster']),
    )
    .action(trust);
}

async function trust(application: string, options: ModelOptions & { remove?: true }): Promise<void> {
  const { client, model } = await connectToModel(options.model);
  const { changed, credential } = await client.call('setTrust', {
    model,
    application,
    trust: !options.remove,
  });
  if (!options.remove) {
    print(changed ? `Trusted ${application}.` : `${application} is already trusted.`);
    if (!credential) warn('the model has no stored credential, so credential-get only describes its cloud');
    return;
  }
  print(changed ? `${application} is no longer trusted.` : `${application} was not trusted.`);
  if (changed && credential)
    warn(`the charm may have kept credential "${credential}"; replace it with "wisp update-credential"`);
}

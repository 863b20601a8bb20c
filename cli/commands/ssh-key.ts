import type { Command } from 'commander';
import { AUTHORIZED_KEYS, parseSshKeys } from '../../shared/contract/values/ssh-keys.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelOption } from '../connection.ts';
import { asUsage } from '../input/values.ts';
import { print, warn } from '../output/print.ts';

export function addSshKeyCommands(program: Command): void {
  defineCommand(program, {
    name: 'ssh-keys',
    aliases: ['list-ssh-keys'],
    action: 'list SSH keys',
    summary: "list the public keys that a model's new EC2 and LXD machines accept",
    examples: ['ssh-keys --full'],
  })
    .addOption(modelOption())
    .option('--full', 'show each key, and not its fingerprint')
    .action(listKeys);

  defineCommand(program, {
    name: 'add-ssh-key',
    action: 'add SSH keys',
    summary: "let public keys log in to a model's new EC2 and LXD machines",
    details: 'Machines that exist keep the keys that they were made with.',
    examples: ['add-ssh-key "$(cat ~/.ssh/id_ed25519.pub)"'],
  })
    .argument('<keys...>', 'the text of each public key')
    .addOption(modelOption())
    .action((add: string[], options: ModelOptions) => {
      // Checked here too, so that a private key given by mistake never leaves this host.
      asUsage(() => add.map(parseSshKeys));
      return changeKeys({ add }, options);
    });

  defineCommand(program, {
    name: 'remove-ssh-key',
    action: 'remove SSH keys',
    summary: "keep public keys off a model's new EC2 and LXD machines",
    details: 'Machines that exist keep the keys that they were made with.',
    examples: ['remove-ssh-key me@laptop'],
  })
    .argument('<keys...>', 'the fingerprint, the comment or the text of each')
    .addOption(modelOption())
    .action((remove: string[], options: ModelOptions) => changeKeys({ remove }, options));
}

async function listKeys(options: ModelOptions & { full?: true }): Promise<void> {
  const { client, model } = await connectToModel(options.model);
  const keys = parseSshKeys(
    String((await client.call('getModelConfig', { model }))[AUTHORIZED_KEYS]?.value ?? ''),
  );
  if (keys.length === 0) return print('No keys to display.');
  print(`Keys used in model: ${model}`);
  for (const { line, fingerprint, comment } of keys)
    print(options.full ? line : `${fingerprint}${comment && ` (${comment})`}`);
}

async function changeKeys(
  change: { add?: string[]; remove?: string[] },
  options: ModelOptions,
): Promise<void> {
  const { client, model } = await connectToModel(options.model);
  await client.call('changeSshKeys', { model, ...change });
  const { status } = await client.call('status', { model, limit: 1 });
  if (Object.keys(status.machines).length > 0)
    warn('the machines that exist keep the keys that they have; change those with "wisp exec --all"');
}

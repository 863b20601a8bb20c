import type { Command } from 'commander';
import { readAll } from '../../shared/contract/api/paging.ts';
import type { NewCredential } from '../../shared/contract/api/schemas/cloud.ts';
import { groupBy } from '../../shared/contract/lists.ts';
import { cloudName, credentialName } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { type ControllerOptions, connect, controllerOption } from '../connection.ts';
import { CommandError } from '../errors.ts';
import { valid } from '../input/values.ts';
import { type FormatOptions, formatOption, printAs } from '../output/format.ts';
import { print } from '../output/print.ts';
import { table } from '../output/table.ts';

type FileOptions = ControllerOptions & { file: string };

const FILE_HELP = "Juju's credentials.yaml, or - for standard input";

export function addCredentialCommands(program: Command): void {
  defineCommand(program, {
    name: 'credentials',
    aliases: ['list-credentials'],
    action: 'list credentials',
    summary: "list the controller's cloud credentials",
    details: 'Their values are stored encrypted, and no command shows them.',
    examples: ['credentials'],
  })
    .argument('[cloud]', 'only those of this cloud', valid(cloudName))
    .addOption(controllerOption())
    .addOption(formatOption())
    .action(listCredentials);

  defineCommand(program, {
    name: 'add-credential',
    action: 'add credential',
    summary: "give the controller a file's credentials for a cloud",
    details:
      'An LXD trust token is traded for a certificate, so this host must be able to reach that LXD too.',
    examples: ['add-credential aws -f credentials.yaml'],
  })
    .argument('<cloud>', 'the cloud', valid(cloudName))
    .requiredOption('-f, --file <file>', FILE_HELP)
    .addOption(controllerOption())
    .action((cloud: string, options: FileOptions) => send('addCredential', cloud, undefined, options));

  defineCommand(program, {
    name: 'update-credential',
    action: 'update credential',
    summary: 'replace the values of credentials that the controller has',
    details: 'Models and leftovers use the new values from their next try.',
    examples: ['update-credential aws ops -f credentials.yaml'],
  })
    .argument('<cloud>', 'the cloud', valid(cloudName))
    .argument('[name]', "the credential (default: all of the cloud's in the file)", valid(credentialName))
    .requiredOption('-f, --file <file>', FILE_HELP)
    .addOption(controllerOption())
    .action((cloud: string, name: string | undefined, options: FileOptions) =>
      send('updateCredential', cloud, name, options),
    );

  defineCommand(program, {
    name: 'remove-credential',
    action: 'remove credential',
    summary: 'remove a credential from the controller',
    details: 'It is refused while a model or a leftover needs the credential.',
    examples: ['remove-credential aws ops'],
  })
    .argument('<cloud>', 'the cloud', valid(cloudName))
    .argument('<name>', 'the credential', valid(credentialName))
    .addOption(controllerOption())
    .action(removeCredential);
}

async function listCredentials(
  only: string | undefined,
  options: ControllerOptions & FormatOptions,
): Promise<void> {
  const { client } = await connect(options.controller);
  const all = await readAll((cursor) => client.call('listCredentials', { cursor }));
  const credentials = all.filter(({ cloud }) => only === undefined || cloud === only);
  const byCloud = [...groupBy(credentials, ({ cloud }) => cloud)].map(([cloud, own]) => [
    cloud,
    {
      'cloud-credentials': Object.fromEntries(
        own.map(({ name, authType }) => [name, { 'auth-type': authType }]),
      ),
    },
  ]);
  const rows = credentials.map(({ cloud, name, authType, updatedBy }) => [cloud, name, authType, updatedBy]);
  await printAs(options.format, { 'controller-credentials': Object.fromEntries(byCloud) }, () =>
    rows.length > 0 ? table(['Cloud', 'Credential', 'Type', 'Set by'], rows) : ['There are no credentials.'],
  );
}

async function send(
  route: 'addCredential' | 'updateCredential',
  cloud: string,
  name: string | undefined,
  options: FileOptions,
): Promise<void> {
  const { readCredentialsFile } = await import('../cloud/files.ts');
  const isAsked = (credential: NewCredential): boolean => name === undefined || credential.name === name;
  const credentials = (await readCredentialsFile(options.file, cloud)).filter(isAsked);
  if (credentials.length === 0)
    throw new CommandError(`${options.file} has no credential "${name}" for cloud "${cloud}"`);
  const { client } = await connect(options.controller);
  const clouds = await readAll((cursor) => client.call('listClouds', { cursor }));
  const { type, endpoint } = clouds.find((each) => each.name === cloud) ?? {};
  const store = (credential: NewCredential): Promise<unknown> => client.call(route, { cloud, ...credential });
  for (const credential of credentials) {
    if (type === 'lxd' && endpoint)
      await (await import('../lxd/credential.ts')).storeLxdCredential(endpoint, credential, store);
    else await store(credential);
    print(
      `${route === 'addCredential' ? 'Added' : 'Updated'} credential "${credential.name}" of cloud "${cloud}".`,
    );
  }
}

async function removeCredential(cloud: string, name: string, options: ControllerOptions): Promise<void> {
  await (await connect(options.controller)).client.call('removeCredential', { cloud, name });
  print(`Removed credential "${name}" of cloud "${cloud}".`);
}

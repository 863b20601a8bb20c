import type { Command } from 'commander';
import { readAll } from '../../shared/contract/api/paging.ts';
import { type SecretContent, secretName } from '../../shared/contract/api/schemas/secret.ts';
import type { SecretInfo } from '../../shared/contract/api/schemas/secret-report.ts';
import { applicationName } from '../../shared/contract/names.ts';
import { formatSecretUri, parseSecretUri } from '../../shared/contract/values/secret-uri.ts';
import { defineCommand } from '../command.ts';
import { connectToModel, type ModelOptions, modelOption } from '../connection.ts';
import { CommandError, UsageError } from '../errors.ts';
import { readBytes } from '../input/files.ts';
import { listOf, valid, wholeNumber } from '../input/values.ts';
import { type DataFormat, type FormatOptions, formatOption, printAs, printData } from '../output/format.ts';
import { print } from '../output/print.ts';
import { ownerName, revealed, secretReport, secretTable } from '../views/secrets.ts';

const PAIRS = 'key=value, key#base64=value or key#file=path';
const FILE = 'a YAML or JSON file of keys and values, or - for standard input';
const REFERENCE = "the secret's name, id or URI";
const revisionNumber = wholeNumber('a revision', 1);

interface WriteOptions extends ModelOptions {
  file?: string;
  info?: string;
  name?: string;
  autoPrune?: boolean;
}

export function addSecretCommands(program: Command): void {
  defineCommand(program, {
    name: 'secrets',
    aliases: ['list-secrets'],
    action: 'list secrets',
    summary: "list a model's secrets, without their content",
    examples: ['secrets', 'secrets --owner store/0 --format yaml'],
  })
    .addOption(modelOption())
    .option('--owner <owner>', 'only those of an application or a unit, or with "<model>" those of users')
    .option('--revisions', 'list all the revisions of each')
    .addOption(formatOption())
    .action(listSecrets);

  defineCommand(program, {
    name: 'show-secret',
    action: 'show secret',
    summary: 'show a secret and who may read it',
    examples: ['show-secret api-token', 'show-secret api-token --reveal --revision 2'],
  })
    .argument('<secret>', REFERENCE, reference)
    .addOption(modelOption())
    .option('--reveal', 'show its content too, which needs admin access to the model')
    .option('-r, --revision <number>', 'the revision to reveal, instead of the latest', revisionNumber)
    .option('--revisions', 'list its revisions')
    .addOption(formatOption(['yaml', 'json']))
    .action(showSecret);

  defineCommand(program, {
    name: 'add-secret',
    action: 'add secret',
    takesBytes: true,
    summary: 'add a secret, and print its URI',
    details:
      'To give it to a charm, grant it to the application, and set an option of type secret to the URI.',
    examples: [
      'add-secret api-token token=34ae35facd4',
      'add-secret tls key#file=server.key --info "for the proxy"',
    ],
  })
    .argument('<name>', 'a name that no other secret in the model has', valid(secretName))
    .argument('[content...]', PAIRS)
    .addOption(modelOption())
    .option('--file <path>', FILE)
    .option('--info <text>', 'a description')
    .action(addSecret);

  defineCommand(program, {
    name: 'update-secret',
    action: 'update secret',
    takesBytes: true,
    summary: "change a secret's content, name or description",
    details:
      'New content replaces all of the old, as a new revision. The units that track it run secret-changed.',
    examples: ['update-secret api-token token=9fe0c1b7 --auto-prune'],
  })
    .argument('<secret>', REFERENCE, reference)
    .argument('[content...]', PAIRS)
    .addOption(modelOption())
    .option('--file <path>', FILE)
    .option('--info <text>', 'a new description')
    .option('--name <name>', 'a new name', valid(secretName))
    .option('--auto-prune', 'from now on, remove each old revision once no unit tracks it')
    .option('--no-auto-prune', 'keep old revisions again')
    .action(updateSecret);

  defineCommand(program, {
    name: 'remove-secret',
    action: 'remove secret',
    summary: 'remove a secret, or one of its revisions',
    examples: ['remove-secret api-token', 'remove-secret api-token --revision 1'],
  })
    .argument('<secret>', REFERENCE, reference)
    .addOption(modelOption())
    .option('--revision <number>', 'remove only this revision', revisionNumber)
    .action(removeSecret);

  for (const [verb, summary] of [
    ['grant', 'let applications read a secret'],
    ['revoke', 'stop applications from reading a secret'],
  ] as const) {
    defineCommand(program, {
      name: `${verb}-secret`,
      action: `${verb} secret`,
      summary,
      examples: [`${verb}-secret api-token client,store`],
    })
      .argument('<secret>', REFERENCE, reference)
      .argument('<applications>', 'their names, with commas between', listOf(valid(applicationName)))
      .addOption(modelOption())
      .action(async (secret: string, applications: string[], options: ModelOptions) => {
        const { client, model } = await connectToModel(options.model);
        await client.call(`${verb}Secret`, { model, secret, applications });
      });
  }
}

function reference(text: string): string {
  if (!text.startsWith('secret:')) return valid(secretName)(text);
  const uri = parseSecretUri(text);
  if (uri) return uri.id;
  throw new UsageError(`${JSON.stringify(text)} is not a secret URI`, 'Run "wisp secrets" to see their ids.');
}

async function contentOf(pairs: string[], { file }: WriteOptions): Promise<SecretContent | undefined> {
  const { readContent } = await import('../../shared/contract/values/secret-content.ts');
  return readContent(pairs, file, readBytes);
}

/** Juju takes only tags, such as `unit-store-0`. */
function isOwner(secret: SecretInfo, owner: string): boolean {
  const { kind, name } = secret.owner;
  return owner === ownerName(secret) || owner === `${kind}-${name.replace('/', '-')}`;
}

async function listSecrets(
  options: ModelOptions & FormatOptions & { owner?: string; revisions?: boolean },
): Promise<void> {
  const { owner, revisions } = options;
  const { client, model } = await connectToModel(options.model);
  const all = await readAll((cursor) => client.call('listSecrets', { model, cursor }));
  const secrets = all.filter((secret) => owner === undefined || isOwner(secret, owner));
  const report = Object.fromEntries(
    secrets.map((secret) => [secret.id, secretReport(secret, { revisions })]),
  );
  await printAs(options.format, report, () =>
    secrets.length > 0
      ? secretTable(secrets, revisions)
      : [`Model "${model}" has no secrets${owner ? ` of ${owner}` : ''}.`],
  );
}

async function showSecret(
  secret: string,
  options: ModelOptions &
    FormatOptions<DataFormat> & { reveal?: boolean; revision?: number; revisions?: boolean },
): Promise<void> {
  const { reveal, revision, revisions } = options;
  if (revisions && (reveal || revision))
    throw new UsageError(`specify either --revisions or --${reveal ? 'reveal' : 'revision'} but not both`);
  const { client, model } = await connectToModel(options.model);
  const [info, { uuid }] = await Promise.all([
    client.call('showSecret', { model, secret }),
    client.call('showModel', { model }),
  ]);
  if (revision && !info.revisions.some((each) => each.revision === revision))
    throw new CommandError(
      `revision ${revision} of secret "${secret}" not found`,
      'Add --revisions to list them.',
    );
  const shown = revision ?? info.revisions.at(-1)?.revision;
  const content =
    reveal && (await client.call('revealSecret', { model, secret: info.id, revision: shown })).content;
  const report = secretReport(info, { revisions, modelUuid: uuid });
  await printData(options.format, {
    [info.id]: { ...report, revision: shown, ...(content && (await revealed(content, options.format))) },
  });
}

async function addSecret(name: string, pairs: string[], options: WriteOptions): Promise<void> {
  const content = await contentOf(pairs, options);
  if (!content) throw new UsageError('it has no content', `Add ${PAIRS}, or --file.`);
  const { client, model } = await connectToModel(options.model);
  print(formatSecretUri(await client.call('addSecret', { model, name, description: options.info, content })));
}

async function updateSecret(secret: string, pairs: string[], options: WriteOptions): Promise<void> {
  const { name, info: description, autoPrune } = options;
  const update = { content: await contentOf(pairs, options), name, description, autoPrune };
  if (Object.values(update).every((value) => value === undefined))
    throw new UsageError(
      'there is nothing to change',
      'Give content, --file, --name, --info or --auto-prune.',
    );
  const { client, model } = await connectToModel(options.model);
  await client.call('updateSecret', { model, secret, ...update });
}

async function removeSecret(secret: string, options: ModelOptions & { revision?: number }): Promise<void> {
  const { client, model } = await connectToModel(options.model);
  await client.call('removeSecret', { model, secret, revision: options.revision });
}

import type { Command } from 'commander';
import { pinController } from '../../shared/contract/api/pinning.ts';
import { hasCode } from '../../shared/contract/errors.ts';
import { controllerName, regionName } from '../../shared/contract/names.ts';
import { openAccount } from '../aws/open.ts';
import { defineCommand } from '../command.ts';
import { CommandError, UsageError } from '../errors.ts';
import { findController, forgetController, requireController } from '../home/controllers.ts';
import { type ControllerRecord, readSettings, updateSettings } from '../home/settings.ts';
import { addPromptOptions, ask, confirm, type PromptOptions } from '../input/prompt.ts';
import { valid } from '../input/values.ts';
import { join } from '../join.ts';
import { print } from '../output/print.ts';
import { apiUrl, decodeInvitation, type Invitation, identify, TOKEN_PATTERN } from '../registration.ts';

export function addRegisterCommands(program: Command): void {
  defineCommand(program, {
    name: 'register',
    action: 'register',
    summary: 'join a controller as a user',
    details:
      'A registration works once. With --stack, your AWS credentials make you the first admin of a stack that was deployed with "cdk deploy"; if this client is already registered there, it only learns which stack that is. With --url, the one-time token is read from standard input.',
    examples: [
      'register eyJ2ZXJzaW9uIjox...',
      'register --stack Wisp --name prod',
      'register --url https://API-HOST --name prod < token.txt',
    ],
  })
    .argument('[registration]', 'the string that add-user or reset-user printed', decodeInvitation)
    .option('--name <name>', 'what to call the controller on this client', valid(controllerName))
    .option('--url <url>', "the controller's API address, in place of a registration string", apiUrl)
    .option('--stack <name>', 'the CloudFormation stack, in place of a registration string')
    .option('--region <region>', "the stack's region (default: that of your AWS settings)", valid(regionName))
    .option('--replace', 'replace the token that this client already has for the controller')
    .action(register);

  const unregisterCommand = defineCommand(program, {
    name: 'unregister',
    action: 'unregister',
    summary: "forget a controller and this client's token for it",
    details: 'The controller itself is not changed.',
    examples: ['unregister prod'],
  }).argument('<name>', 'the controller', valid(controllerName));
  addPromptOptions(unregisterCommand).action(unregister);
}

interface RegisterOptions {
  name?: string;
  url?: string;
  stack?: string;
  region?: string;
  replace?: true;
}

async function register(given: Invitation | undefined, options: RegisterOptions): Promise<void> {
  const { stack, url, replace } = options;
  if ([given, url, stack].filter(Boolean).length > 1) {
    throw new UsageError('give only one of a registration string, --stack and --url');
  }
  if (options.region && !stack) throw new UsageError('--region needs --stack');
  if (stack) return registerStack(stack, options);
  const invitation = given ? await verified(given) : await invitationFromInput(options);
  welcome(
    await join({ ...invitation, name: options.name ?? invitation.name }, { makeCurrent: true, replace }),
  );
}

async function registerStack(stackName: string, { name, region, replace }: RegisterOptions): Promise<void> {
  const account = await openAccount(region);
  const { invitationOf } = await import('../aws/deploy.ts');
  const stack = await account.requireStack(stackName);
  const invitation = await invitationOf(
    account,
    stack,
    name ?? stack.name.replace(/^Wisp-/, '').toLowerCase(),
  );
  if (replace || findController(await readSettings(), invitation.name)?.uuid !== invitation.uuid) {
    return welcome(await join(invitation, { makeCurrent: true, replace }).catch(explainSpentSecret));
  }
  await updateSettings((settings) => {
    requireController(settings, invitation.name).aws = invitation.aws;
  });
  print(`Controller "${invitation.name}" is stack ${stack.name} in ${account.region}.`);
}

function explainSpentSecret(error: unknown): never {
  if (!hasCode(error, 'unauthorized')) throw error;
  throw new CommandError(
    "the stack's first admin has already registered",
    'Ask them to run "wisp add-user". If their token is lost, put a new random value in the secret that the output AdminSecretArn names, wait a minute, and repeat the command.',
  );
}

function welcome({ user, name }: ControllerRecord): void {
  print([`Registered as ${user} on controller "${name}".`, 'See what you may use with "wisp models".']);
}

async function verified(invitation: Invitation): Promise<Invitation> {
  await pinController({ apiUrl: invitation.url, caCert: invitation.caCert });
  const found = await identify(invitation.url);
  if (found === invitation.uuid) return invitation;
  throw new CommandError(
    `a different controller answers at ${invitation.url} (${found}, not ${invitation.uuid})`,
    'Nothing secret was sent. Ask its admin for a new registration.',
  );
}

async function invitationFromInput({ url, name }: RegisterOptions): Promise<Invitation> {
  if (!url || !name) throw new UsageError('give a registration string, --stack, or both --url and --name');
  const token = await ask('One-time token: ');
  if (!token || !TOKEN_PATTERN.test(token)) {
    throw new CommandError('standard input holds no one-time token', 'Give the token alone, on one line.');
  }
  return { url, name, token, uuid: await identify(url) };
}

async function unregister(name: string, { prompt }: PromptOptions): Promise<void> {
  const { local, user } = requireController(await readSettings(), name);
  if (local) {
    throw new CommandError(
      `controller "${name}" runs on this host, and nothing else keeps track of it`,
      `Delete it with "wisp kill-controller ${name}".`,
    );
  }
  if (prompt) await confirm([`will forget controller ${name} and the token of ${user}`]);
  await updateSettings((settings) => forgetController(settings, name));
  print(`Controller "${name}" is forgotten.`);
}

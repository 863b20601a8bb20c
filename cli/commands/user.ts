import type { Command } from 'commander';
import { readAll } from '../../shared/contract/api/paging.ts';
import { MODEL_ACCESS, type ModelAccess } from '../../shared/contract/api/schemas/model.ts';
import { OFFER_ACCESS, type OfferAccess } from '../../shared/contract/api/schemas/offer.ts';
import { hashToken, newToken } from '../../shared/contract/api/token.ts';
import { own } from '../../shared/contract/lists.ts';
import { modelReference, userName } from '../../shared/contract/names.ts';
import { defineCommand } from '../command.ts';
import { type ControllerOptions, connect, controllerOption, modelFromEnvironment } from '../connection.ts';
import { UsageError } from '../errors.ts';
import { addPromptOptions, confirm, type PromptOptions } from '../input/prompt.ts';
import { oneOf, valid } from '../input/values.ts';
import { changeOfferAccess } from '../offer/grants.ts';
import { looksLikeOfferUrl } from '../offer/url.ts';
import { type FormatOptions, formatOption, printAs } from '../output/format.ts';
import { print } from '../output/print.ts';
import { table } from '../output/table.ts';
import { formatTime } from '../output/words.ts';
import { encodeInvitation } from '../registration.ts';
import { forEachTarget } from '../targets.ts';

type Level = ModelAccess | OfferAccess | 'superuser';

export function addUserCommands(program: Command): void {
  defineCommand(program, {
    name: 'add-user',
    action: 'add user',
    summary: 'add a user, and print the command that registers them',
    examples: ['add-user ci'],
  })
    .argument('<user>', "the user's name", valid(userName))
    .addOption(controllerOption())
    .action(addUser);

  defineCommand(program, {
    name: 'users',
    aliases: ['list-users'],
    action: 'list users',
    summary: "list a controller's users",
    examples: ['users'],
  })
    .addOption(controllerOption())
    .addOption(formatOption())
    .action(listUsers);

  const remove = defineCommand(program, {
    name: 'remove-user',
    action: 'remove user',
    summary: 'remove a user, with their tokens and access',
    examples: ['remove-user ci'],
  })
    .argument('<user>', 'the user', valid(userName))
    .addOption(controllerOption());
  addPromptOptions(remove).action(removeUser);

  defineCommand(program, {
    name: 'reset-user',
    action: 'reset user',
    summary: "revoke all of a user's tokens, and print a new registration",
    details: 'Their access is kept. When you reset yourself, run the printed command to get back in.',
    examples: ['reset-user ci'],
  })
    .argument('<user>', 'the user', valid(userName))
    .addOption(controllerOption())
    .action(resetUser);

  const grantCommand = defineCommand(program, {
    name: 'grant',
    action: 'grant access',
    summary: 'give a user access to models or offers, or make them a controller admin',
    details:
      'read shows a model, write changes it, and admin also destroys it and grants access to it. For an offer, read shows it, consume relates to it, and admin grants access to it.',
    examples: ['grant ci write web staging', 'grant ci consume data.store', 'grant ops superuser'],
  });
  addAccessArguments(grantCommand).action(grant);

  const revokeCommand = defineCommand(program, {
    name: 'revoke',
    action: 'revoke access',
    summary: 'take a level of access from a user',
    details:
      'The user keeps the level below it, so revoking read takes all access. Losing consume suspends their relations to the offer.',
    examples: ['revoke ci write web', 'revoke ci consume data.store', 'revoke ops superuser'],
  });
  addAccessArguments(revokeCommand).action(revoke);

  defineCommand(program, {
    name: 'whoami',
    action: 'identify the user',
    summary: 'show the current controller, model and user',
    examples: ['whoami'],
  })
    .addOption(controllerOption())
    .addOption(formatOption())
    .action(whoami);
}

function addAccessArguments(command: Command): Command {
  return command
    .argument('<user>', 'the user', valid(userName))
    .argument(
      '<access>',
      'read, write, consume, admin or superuser',
      oneOf('access level', [...MODEL_ACCESS, 'consume', 'superuser']),
    )
    .argument('[targets...]', 'models, or offer URLs; none for superuser')
    .addOption(controllerOption());
}

async function addUser(name: string, options: ControllerOptions): Promise<void> {
  const { client, controller } = await connect(options.controller);
  const token = newToken();
  await client.call('addUser', { name, registrationHash: hashToken(token) });
  print([
    `User "${name}" is added. Send them this command privately; it works once:`,
    `    wisp register ${encodeInvitation(controller, token)}`,
    `They have no access to any model until you run "wisp grant ${name} read|write|admin MODEL".`,
  ]);
}

function accessOf({ superuser }: { superuser: boolean }): string {
  return superuser ? 'superuser' : 'login';
}

async function listUsers(options: ControllerOptions & FormatOptions): Promise<void> {
  const { client, controller } = await connect(options.controller);
  const users = await readAll((cursor) => client.call('listUsers', { cursor }));
  const data = users.map((user) => ({
    'user-name': user.name,
    access: accessOf(user),
    'date-created': user.createdAt,
  }));
  const rows = users.map((user) => [
    user.name === controller.user ? `${user.name}*` : user.name,
    accessOf(user),
    formatTime(user.createdAt),
  ]);
  await printAs(options.format, data, () => table(['Name', 'Access', 'Date created'], rows));
}

async function removeUser(user: string, options: ControllerOptions & PromptOptions): Promise<void> {
  const { client, controller } = await connect(options.controller);
  if (options.prompt) await confirm([`will remove user ${user} from controller ${controller.name}`]);
  await client.call('removeUser', { user });
  print(`User "${user}" is removed.`);
}

async function resetUser(user: string, options: ControllerOptions): Promise<void> {
  const { client, controller } = await connect(options.controller);
  const token = newToken();
  await client.call('resetUser', { user, registrationHash: hashToken(token) });
  print([
    `Every token of "${user}" is revoked. This command registers them again, once:`,
    `    wisp register ${encodeInvitation(controller, token)} --replace`,
  ]);
}

/** Gives undefined when the targets are models. */
function offerLevel(level: Level, targets: string[]): OfferAccess | undefined {
  const offers = targets.filter(looksLikeOfferUrl);
  if (offers.length === 0) return undefined;
  if (offers.length < targets.length) throw new UsageError('name models or offers, not both');
  return oneOf('access level for an offer', OFFER_ACCESS)(level);
}

function modelLevel(level: Level, models: string[]): ModelAccess | 'superuser' {
  if (level === 'consume') throw new UsageError('consume access needs an offer URL, such as MODEL.OFFER');
  if (level === 'superuser' && models.length > 0)
    throw new UsageError('superuser is for the whole controller, and takes no model');
  if (level !== 'superuser' && models.length === 0)
    throw new UsageError(`${level} access needs at least one model`);
  for (const model of models) valid(modelReference)(model);
  return level;
}

async function grant(
  user: string,
  level: Level,
  targets: string[],
  { controller }: ControllerOptions,
): Promise<void> {
  const toOffers = offerLevel(level, targets);
  if (toOffers) return changeOfferAccess('grant', { user, access: toOffers, controller }, targets);
  const access = modelLevel(level, targets);
  const { client } = await connect(controller);
  if (access === 'superuser') {
    await client.call('setSuperuser', { user, superuser: true });
    return print(`${user} is a superuser.`);
  }
  await forEachTarget('grant access', targets, async (model) => {
    const { users } = await client.call('grant', { model, user, access });
    print(`${user} has ${own(users, user) ?? access} access to model "${model}".`);
  });
}

async function revoke(
  user: string,
  level: Level,
  targets: string[],
  { controller }: ControllerOptions,
): Promise<void> {
  const toOffers = offerLevel(level, targets);
  if (toOffers) return changeOfferAccess('revoke', { user, access: toOffers, controller }, targets);
  const access = modelLevel(level, targets);
  const { client } = await connect(controller);
  if (access === 'superuser') {
    await client.call('setSuperuser', { user, superuser: false });
    return print(`${user} is not a superuser.`);
  }
  await forEachTarget('revoke access', targets, async (model) => {
    const left = await client.call('revoke', { model, user, access });
    print(`${user} has ${left.access ?? 'no'} access to model "${model}".`);
  });
}

async function whoami(options: ControllerOptions & FormatOptions): Promise<void> {
  const { client, controller } = await connect(options.controller);
  const user = await client.call('whoami', {});
  const model = (options.controller ? undefined : modelFromEnvironment()?.model) ?? controller.currentModel;
  await printAs(
    options.format,
    { controller: controller.name, model, user: user.name, access: accessOf(user) },
    () => [
      `Controller:  ${controller.name}`,
      `Model:       ${model ?? '<no-current-model>'}`,
      `User:        ${user.name}`,
      `Access:      ${accessOf(user)}`,
    ],
  );
}

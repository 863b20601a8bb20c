import type { Command } from 'commander';
import { messageOf } from '../../shared/contract/errors.ts';
import { controllerName } from '../../shared/contract/names.ts';
import { SECOND } from '../../shared/contract/text/duration.ts';
import { defineCommand } from '../command.ts';
import { connect, type ModelChoice, modelChoice, modelFromEnvironment, modelNameOf } from '../connection.ts';
import { ControllerClient } from '../controller-client.ts';
import { CommandError, hintOf } from '../errors.ts';
import { findController, makeCurrent, requireController } from '../home/controllers.ts';
import { controllerDirectories } from '../home/paths.ts';
import { type ControllerRecord, readSettings, updateSettings } from '../home/settings.ts';
import { valid } from '../input/values.ts';
import { localPid } from '../local/host.ts';
import { type DataFormat, type FormatOptions, formatOption, printAs, printData } from '../output/format.ts';
import { print, printError, warn } from '../output/print.ts';
import { table } from '../output/table.ts';

const PATIENCE = 5 * SECOND;

export function addControllerCommands(program: Command): void {
  defineCommand(program, {
    name: 'controllers',
    aliases: ['list-controllers'],
    action: 'list controllers',
    summary: 'list the controllers that this client knows',
    examples: ['controllers'],
  })
    .addOption(formatOption())
    .action(listControllers);

  defineCommand(program, {
    name: 'show-controller',
    action: 'show the controller',
    summary: "show a controller's address, process and settings",
    examples: ['show-controller dev --format json'],
  })
    .argument('[name]', 'the controller (default: the current one)', valid(controllerName))
    .addOption(formatOption(['yaml', 'json']))
    .action(showController);

  defineCommand(program, {
    name: 'switch',
    action: 'switch',
    summary: 'choose the current controller or model, or print it',
    details: "A bare name is a controller's if there is one by that name, and otherwise a model's.",
    examples: ['switch staging', 'switch prod:web'],
  })
    .argument('[target]', 'controller, model or controller:model', modelChoice)
    .action(switchTo);
}

interface ControllerSummary {
  uuid: string;
  'api-url': string;
  user: string;
  'current-model': string | undefined;
  state?: 'running' | 'stopped';
  troubles?: string[] | undefined;
  pid?: number | undefined;
  directory?: string;
  stack?: string | undefined;
  region?: string | undefined;
}

async function summarize({
  uuid,
  apiUrl,
  user,
  currentModel,
  local,
  aws,
}: ControllerRecord): Promise<ControllerSummary> {
  const summary = { uuid, 'api-url': apiUrl, user, 'current-model': currentModel };
  if (!local) return { ...summary, stack: aws?.stack, region: aws?.region };
  const pid = await localPid(local);
  const state = pid === undefined ? 'stopped' : 'running';
  return { ...summary, state, pid, directory: controllerDirectories(local.id).data };
}

/** Asks a local controller for its troubles, since a running process may not be healthy. Remote ones are not asked. */
async function troublesOf(record: ControllerRecord): Promise<string[] | undefined> {
  const client = new ControllerClient(record, '', { retries: 0, timeoutMs: PATIENCE });
  return client.call('showController', {}).then(
    ({ troubles }) => troubles,
    (error) => [messageOf(error)],
  );
}

async function listControllers({ format }: FormatOptions): Promise<void> {
  const { controllers, currentController, bootstrapping } = await readSettings();
  const entries = await Promise.all(
    controllers.map(async (record) => {
      const summary = await summarize(record);
      if (summary.state === 'running') summary.troubles = await troublesOf(record);
      return [record.name, summary] as const;
    }),
  );
  const rows = entries.map(([name, summary]) => [
    name === currentController ? `${name}*` : name,
    summary['current-model'] ?? '-',
    summary.user,
    summary.state ?? 'remote',
    summary['api-url'],
    summary.troubles?.join('; '),
  ]);
  const notes = entries.some(([, { troubles }]) => troubles) ? 'Notes' : '';
  await printAs(
    format,
    { controllers: Object.fromEntries(entries), 'current-controller': currentController },
    () =>
      rows.length > 0
        ? table(['Controller', 'Model', 'User', 'State', 'Address', notes], rows)
        : ['There are no controllers. Start one with "wisp bootstrap local NAME".'],
  );
  for (const { name } of bootstrapping) {
    warn(
      `the bootstrap of "${name}" has not finished; if it no longer runs, use "wisp kill-controller ${name}"`,
    );
  }
}

async function showController(
  name: string | undefined,
  { format }: FormatOptions<DataFormat>,
): Promise<void> {
  const record = requireController(await readSettings(), name ?? modelFromEnvironment()?.controller);
  const summary = await summarize(record);
  const live = summary.state === 'stopped' ? {} : await liveDetails(record.name);
  await printData(format, { [record.name]: { ...summary, ...live } });
}

/** The address and process are wanted most when the controller does not answer, so that is only a warning. */
async function liveDetails(name: string): Promise<object> {
  try {
    const { client } = await connect(name);
    const { version, troubles, clouds, settings } = await client.call(
      'showController',
      {},
      AbortSignal.timeout(PATIENCE),
    );
    return { version, troubles, clouds, settings };
  } catch (error) {
    warn(`only what this client has stored is shown: ${messageOf(error)}`);
    printError(hintOf(error) ?? []);
    return {};
  }
}

function describe({ name, currentModel }: ControllerRecord): string {
  return currentModel === undefined ? `${name} (controller)` : `${name}:${currentModel}`;
}

async function switchTo(target: ModelChoice | undefined): Promise<void> {
  const settings = await readSettings();
  const override = modelFromEnvironment();
  if (!target) {
    const current = requireController(settings, override?.controller);
    const model = override?.model ?? current.currentModel;
    return print(model === undefined ? current.name : `${current.name}:${model}`);
  }
  if (override) throw new CommandError('WISP_MODEL overrides the current model', 'Unset it first.');
  const bare = target.controller === undefined && target.owner === undefined;
  const named = bare ? findController(settings, target.model) : undefined;
  const choice = named ? { controller: named.name } : target;
  const controller = requireController(settings, choice.controller).name;
  const model = 'model' in choice && choice.model !== undefined ? await modelNameOf(target) : undefined;
  let outcome = '';
  await updateSettings((latest) => {
    const before = findController(latest, latest.currentController);
    const from = before && describe(before);
    makeCurrent(latest, controller, model);
    const to = describe(requireController(latest));
    outcome = from === to ? `${to} (no change)` : `${from ? `${from} ` : ''}-> ${to}`;
  });
  print(outcome);
}

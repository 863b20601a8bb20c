import { type Command, Option } from 'commander';
import { readAll } from '../../shared/contract/api/paging.ts';
import type { AuditEvent } from '../../shared/contract/api/schemas/removal.ts';
import { describeEntity } from '../../shared/contract/health/removal-text.ts';
import { defineCommand } from '../command.ts';
import {
  type ControllerOptions,
  connect,
  controllerOption,
  type ModelOptions,
  modelFromEnvironment,
  modelOption,
} from '../connection.ts';
import { type FormatOptions, formatOption, kebabKeys, printAs } from '../output/format.ts';
import { type Row, table } from '../output/table.ts';
import { formatTime } from '../output/words.ts';

export function addEventsCommand(program: Command): void {
  defineCommand(program, {
    name: 'events',
    aliases: ['list-events'],
    action: 'list events',
    summary: 'show who asked for each removal, with what flags, and how it ended',
    details: 'It works for a model that is gone. With no model chosen, it covers the whole controller.',
    examples: ['events -m web', 'events --all --format json'],
  })
    .addOption(modelOption())
    .addOption(new Option('--all', 'every model of the controller').conflicts('model'))
    .addOption(controllerOption())
    .addOption(formatOption())
    .action(listEvents);
}

async function listEvents(
  options: ModelOptions & ControllerOptions & FormatOptions & { all?: true },
): Promise<void> {
  const choice = options.model ?? (options.controller ? undefined : modelFromEnvironment());
  const { client, controller } = await connect(choice?.controller ?? options.controller);
  const model = options.all ? undefined : (choice?.model ?? controller.currentModel);
  const events = await readAll((cursor) => client.call('listEvents', { cursor, model }));
  await printAs(options.format, events.map(kebabKeys), () =>
    events.length > 0
      ? table(['Time', 'Model', 'Event', 'Entity', 'User', 'Flags', 'Message'], events.map(eventRow))
      : [
          model === undefined
            ? 'There are no events.'
            : `There are no events for model "${model}". See all with --all.`,
        ],
  );
}

function eventRow({ time, model, type, entity, user, flags, message, skippedHooks = [] }: AuditEvent): Row {
  // An event's message names only the first few skipped hooks.
  const skipped = skippedHooks.some((hook) => !message.includes(hook))
    ? ` (skipped hooks: ${skippedHooks.join(', ')})`
    : '';
  return [formatTime(time), model, type, describeEntity(entity), user, flags.join(' '), message + skipped];
}

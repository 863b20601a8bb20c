import type { Command } from 'commander';
import { type ModelOptions, modelOption } from '../connection.ts';
import { UsageError } from '../errors.ts';
import type { PromptOptions } from '../input/prompt.ts';
import { duration } from '../input/values.ts';
import { addForceOptions, type ForceOptions, forceFlags } from './force.ts';

export function addRemovalOptions(command: Command): Command {
  return addForceOptions(command.addOption(modelOption()))
    .option('--until-gone', 'wait until it is gone, and show what blocks it')
    .option(
      '--timeout <duration>',
      'with --until-gone, stop waiting and exit with 3 after this long (default: 30m)',
      duration,
    );
}

export interface RemovalOptions extends ModelOptions, ForceOptions, PromptOptions {
  untilGone?: true;
  timeout?: number;
}

/** Gives the flags that the controller is sent. */
export function removalFlags(options: RemovalOptions): ReturnType<typeof forceFlags> {
  const flags = forceFlags(options);
  if (options.timeout !== undefined && !options.untilGone)
    throw new UsageError('--timeout needs --until-gone');
  return flags;
}

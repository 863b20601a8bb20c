import type { Command } from 'commander';
import { UsageError } from '../errors.ts';
import { each } from '../input/values.ts';
import { machineMap } from './machine-map.ts';

const BUNDLE_ONLY = ['overlay', 'mapMachines'];
const FOR_BOTH = ['model', 'trust', 'dryRun', 'force'];
const FOR_CHARMHUB = ['channel', 'revision'];

export function addBundleOptions(command: Command): Command {
  return command
    .option('--overlay <file>', 'a file to merge into the bundle; may be repeated', each(String))
    .option('--map-machines <existing,ID=ID>', "which of the model's machines are the bundle's", machineMap);
}

/** `deploy` has flags for charms and for bundles, and ignores none of them. */
export function refuseMisplacedFlags(command: Command, kind: 'charm' | 'local bundle' | 'bundle'): void {
  const fits = (name: string): boolean =>
    kind === 'charm'
      ? !BUNDLE_ONLY.includes(name)
      : [...BUNDLE_ONLY, ...FOR_BOTH, ...(kind === 'bundle' ? FOR_CHARMHUB : [])].includes(name);
  const misplaced = command.options.find(
    (option) =>
      command.getOptionValueSource(option.attributeName()) === 'cli' && !fits(option.attributeName()),
  );
  const hint = kind === 'charm' ? undefined : 'Say it in the bundle, or in an overlay.';
  if (misplaced) throw new UsageError(`${misplaced.long} is not for a ${kind}`, hint);
  if (kind !== 'charm' && command.args.length > 1)
    throw new UsageError('a bundle takes no application name', hint);
}

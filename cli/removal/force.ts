import type { Command } from 'commander';
import { UsageError } from '../errors.ts';

export interface ForceOptions {
  force?: true;
  wait: boolean;
  dryRun?: true;
}

export function addForceOptions(command: Command): Command {
  return command
    .option('--force', 'give hooks a short grace, then go on without them or their agents')
    .option('--no-wait', 'with --force, give hooks no grace')
    .option('--dry-run', 'list what would go, and change nothing');
}

export function forceFlags({ force, wait }: ForceOptions): { force: boolean; noWait: boolean } {
  if (!wait && !force) throw new UsageError('--no-wait needs --force');
  return { force: force === true, noWait: !wait };
}

import type { Command } from 'commander';
import { HOST_ARCHITECTURE } from '../../shared/contract/host/architecture.ts';
import { JUJU_VERSION, WISP_VERSION } from '../../shared/contract/version.ts';
import { defineCommand } from '../command.ts';
import { isLinkedAsJuju } from '../juju/link.ts';
import { type DataFormat, formatOption, printData } from '../output/format.ts';
import { print } from '../output/print.ts';

export function addVersionCommand(program: Command): void {
  defineCommand(program, {
    name: 'version',
    action: 'show the version',
    summary: "print this client's version",
    details:
      'In JSON and YAML, "version" is the Juju release that scripts may expect, and "wisp-version" is Wisp\'s own.',
    examples: ['version', 'version --all --format json'],
  })
    .option('--all', 'also show the Juju release that Wisp follows')
    .addOption(formatOption(['smart', 'json', 'yaml']))
    .action(showVersion);
}

async function showVersion({ all, format }: { all?: true; format: 'smart' | DataFormat }): Promise<void> {
  const version = `${JUJU_VERSION}-${process.platform}-${HOST_ARCHITECTURE}`;
  if (format === 'smart' && !all) return print(isLinkedAsJuju() ? version : WISP_VERSION);
  await printData(format === 'smart' ? 'yaml' : format, { version, 'wisp-version': WISP_VERSION });
}

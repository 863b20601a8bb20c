// Juju's own programs, as far as charms call them: jujud for its version, and juju-exec.

import { join } from 'node:path';
import { messageOf } from '../../shared/contract/errors.ts';
import { HOST_ARCHITECTURE } from '../../shared/contract/host/architecture.ts';
import { ensureFile, makeDirectories } from '../../shared/contract/host/files.ts';
import { linkTool, unitTag } from '../../shared/contract/host/juju-files.ts';
import { JUJU } from '../../shared/contract/host-paths.ts';
import { shellLine, shellQuote } from '../../shared/contract/text/shell.ts';
import { JUJU_VERSION } from '../../shared/contract/version.ts';
import { type Machine, toolsDirectory } from '../machine.ts';
import { report } from '../report.ts';
import { EXEC_VERB } from './exec-client.ts';

const JUJUD = `#!/bin/sh
if [ "$1" = version ] || [ "$1" = --version ]; then
  echo ${JUJU_VERSION}-ubuntu-${HOST_ARCHITECTURE}
else
  echo "ERROR cannot run jujud: Wisp manages this machine, and its jujud answers only \\"version\\"" >&2
  exit 2
fi
`;

export async function installJujuPrograms(machine: Machine, unit?: string): Promise<void> {
  const tools = toolsDirectory(machine);
  const exec = join(tools, 'juju-exec');
  makeDirectories(tools, 0o755);
  await ensureFile(join(tools, JUJU.ownerFile), `${machine.directory}\n`, 0o644);
  await ensureFile(join(tools, 'jujud'), JUJUD, 0o755);
  await ensureFile(exec, execScript(machine), 0o755);
  if (unit) await linkTool(join(JUJU.tools, unitTag(unit)), tools);
  // Most charms never call these, so a read-only /usr must not keep them from running.
  await Promise.all(JUJU.commands.map((link) => linkTool(link, exec))).catch((error) =>
    report(`cannot put juju-exec in /usr/bin, so it is only at ${exec}: ${messageOf(error)}`),
  );
}

function execScript({ directory }: Machine): string {
  const words = shellLine([process.execPath, process.argv[1] ?? '', directory, EXEC_VERB]);
  return `#!/bin/sh
[ -x ${shellQuote(directory)} ] || { echo "ERROR cannot run \${0##*/}: only root may" >&2; exit 1; }
exec ${words} "$@"
`;
}

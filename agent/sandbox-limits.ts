// A sandbox has no systemd, snaps or packages. A charm that reaches for one is pointed to LXD.

import { join } from 'node:path';
import { ensureFile } from '../shared/contract/host/files.ts';
import { shellQuote } from '../shared/contract/text/shell.ts';
import type { Failure } from './process/run-process.ts';

const ADVICE =
  'a machine of the local cloud has no systemd, snaps or packages; deploy this charm on LXD, after "wisp bootstrap localhost NAME"';

const PROGRAMS = ['add-apt-repository', 'apt', 'apt-get', 'service', 'snap', 'systemctl'];

/** It logs, since a charm may discard what a program prints. Outside a hook it cannot. */
const STAND_IN = `#!/bin/sh
message="cannot run \${0##*/}: "${shellQuote(ADVICE)}
juju-log -l ERROR "$message" 2>/dev/null || echo "ERROR $message" >&2
exit 1
`;

/** Matches the stand-ins' message, and also what passes them by: a program's full path, or a service's socket. */
const TELLTALE = /\b(?:systemctl|systemd|snapd?|apt|apt-get|dpkg)\b/i;

export async function installStandIns(tools: string): Promise<void> {
  await Promise.all(PROGRAMS.map((name) => ensureFile(join(tools, name), STAND_IN, 0o755)));
}

/** Gives the advice as the cause of a hook's exit, if its output calls for that. */
export function withAdvice(failure: Failure, output: string[]): Failure {
  if ('cause' in failure || !output.some((line) => TELLTALE.test(line))) return failure;
  return { cause: `exit code ${failure.exitCode}; ${ADVICE}` };
}

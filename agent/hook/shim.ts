import { readdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { ensureFile } from '../../shared/contract/host/files.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { TOOLS } from '../tools/index.ts';

export const RUN_VARIABLE = 'WISP_RUN_DIRECTORY';
const SHIM_FILE = '.shim';

/**
 * Every hook tool is this script; tool-server.ts is its other half. A call's files are named by its pid.
 * - Arguments, input and output travel in files, so they may hold any bytes and have any size.
 * - `requests` carries one short line for each call, which the kernel writes whole.
 * - Only the agent holds `alive` open for writing, so it ends with the hook or the agent, and the wait ends with it.
 * - FIFOs are opened for both reading and writing, which never blocks.
 */
const SHIM = `#!/bin/sh
PATH=$PATH:/usr/bin:/bin
run=$${RUN_VARIABLE}
call=$run/$$
gone() {
  echo "ERROR cannot run \${0##*/}: its hook is over, or the agent has stopped" >&2
  exit 1
}
[ -n "$run" ] && [ -p "$run/requests" ] && [ -p "$run/alive" ] || gone
printf '%s\\000' "\${0##*/}" "$@" >"$call.args" || gone
[ -p "$call.reply" ] || mkfifo "$call.reply" || gone
exec 7<>"$run/requests" 8<>"$call.reply"
(exec 9<>"$run/alive" 0<"$run/alive" 9>&- && read -r _; echo gone >&8) >/dev/null 2>&1 &
watcher=$!
trap '{ kill -9 $watcher; wait $watcher; } 2>/dev/null' EXIT
echo "$$ call" >&7
while read -r verb code <&8; do
  case $verb in
  read)
    IFS= read -r path <"$call.path"
    if head -c ${LIMITS.requestBytes + 1} -- "$path" >"$call.in" 2>"$call.err"; then code=read; else code=unreadable; fi
    echo "$$ $code" >&7
    ;;
  out) cat "$call.out" || exit 1; exit "$code" ;;
  save)
    IFS= read -r path <"$call.path"
    cat "$call.out" >"$path" || exit 1
    exit "$code"
    ;;
  err) cat "$call.err" >&2; exit "$code" ;;
  exit) exit "$code" ;;
  *) break ;;
  esac
done
gone
`;

export async function installShims(directory: string): Promise<void> {
  await ensureFile(join(directory, SHIM_FILE), SHIM, 0o700);
  const present = new Set(await readdir(directory));
  for (const name of Object.keys(TOOLS))
    if (!present.has(name)) await symlink(SHIM_FILE, join(directory, name));
}

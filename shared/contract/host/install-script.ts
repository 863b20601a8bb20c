// The POSIX shell that installs an agent on a host, as root. Enrolment over SSH sends it a step at a time, and a new
// instance runs it whole. A step that fails prints its cause and exits, and the exit undoes this attempt's steps.

import { HOST, JUJU, machineDirectory } from '../host-paths.ts';
import { shellQuote } from '../text/shell.ts';
import { FETCH_AGENT, REACH_CONTROLLER } from './fetch-agent.ts';
import {
  AGENT_READY,
  type AgentConfig,
  agentConfigText,
  agentTag,
  SYSTEM_PATH,
} from './machine-directory.ts';
import { NODE_BUILD, NODE_DOWNLOAD_URL, type NodeBuild } from './node-build.ts';
import { TAG_VARIABLE } from './processes.ts';
import { RESTORE_SCRIPT } from './site-script.ts';

const OLDEST_NODE = { major: 20, minor: 19 };

/** The exit status of a script that found the host taken. What it printed says by whom. */
export const ALREADY_PROVISIONED = 73;

/** Defines the shell functions and variables that the steps use, and changes nothing. */
export const PRELUDE = `
umask 022
cd /
fail() { printf '%s\\n' "$*" >&2; exit 1; }
field() { sed -n "s/^$1//p" "$2" 2>/dev/null | head -n 1; }
owners() {
  if [ -e ${HOST.owner} ]; then
    printf 'Wisp: %s\\n' "$(sed -n 2p ${HOST.owner} | grep . || echo 'an agent whose owner cannot be read')"
  else
    for file in ${HOST.machines}/*/agent.json; do
      [ -e "$file" ] || continue
      printf 'Wisp: machine %s of model %s on controller %s\\n' "$(field ' *"machine": ' "$file" | tr -d '",')" \\
        "$(field ' *"modelUuid": ' "$file" | tr -d '",')" "$(field ' *"controllerUuid": ' "$file" | tr -d '",')"
    done
    if [ -e ${HOST.serviceFile} ]; then echo 'Wisp: the service ${HOST.serviceFile}'; fi
  fi
  for agent in ${JUJU.agents}/*; do
    [ -e "$agent" ] || continue
    [ -e "$agent/agent.conf" ] || [ ! -e "$agent/${JUJU.ownerFile}" ] || continue
    model=$(field 'model: model-' "$agent/agent.conf")
    controller=$(field 'controller: controller-' "$agent/agent.conf")
    printf 'Juju: %s\\n' "\${agent##*/}\${model:+ of model $model}\${controller:+ on controller $controller}"
  done
  for file in /etc/systemd/system/jujud* /lib/systemd/system/jujud* /etc/init/jujud*; do
    if [ -e "$file" ]; then printf 'Juju: the service %s\\n' "$file"; fi
  done
}
guard() {
  found=$(owners)
  [ -z "$found" ] || { printf '%s\\n' "$found" >&2; exit ${ALREADY_PROVISIONED}; }
}
undo() {
  trap '' HUP INT TERM PIPE
  if [ -n "$service" ]; then
    systemctl disable --now ${HOST.service}
    rm -f ${HOST.serviceFile}
    systemctl daemon-reload
  fi
  [ -z "$pid" ] || kill -9 "$pid"
  if [ -n "$claimed" ]; then
    [ ! -e "$directory/${RESTORE_SCRIPT}" ] || sh "$directory/${RESTORE_SCRIPT}"
    rm -rf "$directory"
    rm -f ${HOST.owner}
  fi
  for folder in $made; do rmdir "$folder"; done
}
service= pid= claimed= made=`;

/** Fails unless the host runs Linux and has no agent of Wisp or Juju. It changes nothing. */
export const GUARD_STEP = `
[ "$(uname -s)" = Linux ] || fail "the host runs $(uname -s), and agents run only on Linux"
guard`;

/** Claims the host by creating its owner file, which only one of any concurrent attempts can do. */
export function claimStep(id: string, owner: string): string {
  return `
directory=${machineDirectory(id)}
trap 'undo >/dev/null 2>&1' EXIT
trap 'exit 1' HUP INT TERM PIPE
guard
[ -d ${HOST.root} ] || made=${HOST.root}
mkdir -p ${HOST.root} || exit 1
if ! cause=$( (set -C; printf '%s\\n' "$directory" ${shellQuote(owner)} >${HOST.owner}) 2>&1 ); then
  guard
  fail "$cause"
fi
claimed=yes
[ -d ${HOST.machines} ] || made="${HOST.machines} $made"
mkdir -p ${HOST.machines} && mkdir -m 700 "$directory" || exit 1`;
}

export function nodeStep(downloadUrl: string, build: NodeBuild = NODE_BUILD): string {
  const { major, minor } = OLDEST_NODE;
  const isNewEnough = `const [a, b] = process.versions.node.split('.').map(Number);
if (a > ${major} || (a === ${major} && b >= ${minor})) console.log(process.execPath);`;
  const release = `${downloadUrl.replace(/\/+$/, '')}/v${build.version}/node-v${build.version}-linux-`;
  const lack = `the host has no Node ${major}.${minor} or later`;
  return `
node=$(node -e ${shellQuote(isNewEnough)} 2>/dev/null) || node=
if [ -z "$node" ]; then
  case $(uname -m) in
    x86_64) arch=x64 sum=${build.sha256.x64} ;;
    aarch64 | arm64) arch=arm64 sum=${build.sha256.arm64} ;;
    *) fail "${lack}, and Wisp pins no build for $(uname -m)" ;;
  esac
  url=${shellQuote(release)}$arch.tar.gz
  archive=$directory/node.tar.gz
  if command -v curl >/dev/null; then
    cause=$(curl -fsSL --retry 3 --connect-timeout 20 --speed-time 60 -o "$archive" --url "$url" 2>&1)
  else
    cause=$(wget -q -T 60 -O "$archive" -- "$url" 2>&1)
  fi || fail "${lack}, and could not download $url\${cause:+ ($cause)}"
  found=$(sha256sum <"$archive" | cut -d ' ' -f 1)
  [ "$found" = "$sum" ] || fail "$url has the SHA-256 hash $found, not $sum"
  mkdir "$directory/node" && tar -xzof "$archive" -C "$directory/node" --strip-components 1 || exit 1
  rm -f "$archive"
  node=$directory/node/bin/node
  cause=$("$node" -e '' 2>&1) || fail "${lack}, and the official build does not run on it ($cause)"
fi`;
}

export function reachStep(
  controller: Pick<AgentConfig, 'apiUrl' | 'caCert' | 'controllerUuid' | 'proxy'>,
): string {
  const { apiUrl, caCert, controllerUuid, proxy = '' } = controller;
  const argument = JSON.stringify({ apiUrl, caCert, controllerUuid });
  return `PROXY=${shellQuote(proxy)} "$node" -e ${shellQuote(REACH_CONTROLLER)} ${shellQuote(argument)} || exit 1`;
}

/** Writes the agent's configuration. `printf` is a shell builtin, so the token appears on no command line. */
export function configureStep(agent: AgentConfig, owner: string): string {
  // Only systemd would start the agent again, so a host without it is not rebooted.
  const config = agentConfigText({ ...agent, ownsMachine: true, rebootCommand: ['systemctl', 'reboot'] });
  return `
printf '%s\\n' "$directory" ${shellQuote(owner)} >"$directory/owner" && mv "$directory/owner" ${HOST.owner} || exit 1
(umask 077; printf %s ${shellQuote(config)} >"$directory/agent.json") || exit 1`;
}

export function fetchStep(tries?: number): string {
  return `"$node" -e ${shellQuote(FETCH_AGENT)} "$directory" ${tries ?? ''} || exit 1`;
}

/** The systemd unit. A removed agent exits with 0 and is not restarted, and workloads outlive a restart of the agent. */
function serviceUnit(id: string): string {
  return `[Unit]
Description=Wisp machine agent
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
ExecStart=/bin/sh ${machineDirectory(id)}/start
Restart=on-failure
RestartSec=5
KillMode=process

[Install]
WantedBy=multi-user.target
`;
}

/**
 * Starts the agent, after syncing its files against a power cut. Once it is ready, an exit no longer undoes the
 * install.
 */
export function startStep(id: string): string {
  const directory = machineDirectory(id);
  const variables = `PATH=${SYSTEM_PATH.join(':')} LANG=C.UTF-8 ${TAG_VARIABLE}=${agentTag(directory)}`;
  const start = `exec env -i ${variables} ./run-node ${directory}/agent.mjs ${directory} >>agent.log 2>&1`;
  return `
ln -s "$node" ${directory}/run-node || exit 1
printf '%s\\n' 'cd ${directory} || exit 0' '${start}' >${directory}/start || exit 1
if [ -d ${HOST.systemd} ]; then
  service=yes
  printf %s ${shellQuote(serviceUnit(id))} >${HOST.serviceFile} || exit 1
  systemctl daemon-reload && systemctl --quiet enable ${HOST.service} || exit 1
  sync -f ${directory} ${HOST.serviceFile} && systemctl restart ${HOST.service} || exit 1
else
  sync -f ${directory} || exit 1
  setsid /bin/sh ${directory}/start </dev/null >/dev/null 2>&1 &
  pid=$!
fi
waited=0
until grep -qx ${AGENT_READY} ${directory}/agent.log 2>/dev/null; do
  waited=$((waited + 1))
  if [ $waited -gt 300 ] || ! kill -0 "\${pid:-$$}" 2>/dev/null; then
    fail "the agent did not start ($(tail -n 3 ${directory}/agent.log 2>/dev/null | grep . || echo 'it gave no reason'))"
  fi
  sleep 0.2
done
trap - EXIT`;
}

export interface InstallOptions {
  /** Names the machine's directory. */
  id: string;
  agent: AgentConfig;
  /** A mirror of `NODE_DOWNLOAD_URL`. */
  nodeDownloadUrl?: string | undefined;
  /** Shell that runs before the agent is fetched, with `$node` and `$directory`, whose `agent.json` it may rewrite. */
  beforeFetch?: string | undefined;
}

export function installScript({ id, agent, nodeDownloadUrl, beforeFetch = '' }: InstallOptions): string {
  const owner = `machine ${agent.machine} of model ${agent.modelUuid} on controller ${agent.controllerUuid} at ${agent.apiUrl}`;
  return [
    '#!/bin/sh',
    PRELUDE,
    GUARD_STEP,
    claimStep(id, owner),
    nodeStep(nodeDownloadUrl || NODE_DOWNLOAD_URL),
    configureStep(agent, owner),
    beforeFetch,
    fetchStep(),
    startStep(id),
    '',
  ].join('\n');
}

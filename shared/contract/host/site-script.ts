// The POSIX shell that gives a machine its site's proxies and mirror, as root. It changes files through `place` and
// snapd through `snap_set`, so that an enrolled host, which is its user's own, can have each change taken back.

import { shellQuote } from '../text/shell.ts';
import { exceptedHosts, hasProxy, PROXY_SCHEMES, type Proxies, proxyEnvironment } from '../values/proxy.ts';
import type { Site } from '../values/site.ts';

/** The script in a machine's directory that takes the changes back. */
export const RESTORE_SCRIPT = 'restore-site';

const SHELL_PROXIES = '/etc/juju-proxy.conf';
/** Where Ubuntu and Debian list their own archives. Other files are other people's repositories. */
const APT_SOURCES = ['sources.list', 'sources.list.d/ubuntu.sources', 'sources.list.d/debian.sources'];

/**
 * `place PATH TEXT` writes a file, unless the machine lacks its directory. One with a URL's password is only for those
 * who can become root anyway.
 */
const PLACE = `
place() {
  [ -d "\${1%/*}" ] || return 0
  keep "$@" && (umask 077; printf '%s\\n' "$2" >"$1.wisp") || return
  case $2 in
    *@*) chgrp sudo "$1.wisp" 2>/dev/null; chmod 640 "$1.wisp" ;;
    *) chmod 644 "$1.wisp" ;;
  esac
  mv -f "$1.wisp" "$1"
}`;

/** It leaves alone what someone else has changed since. */
const RESTORE = `cd "\${0%/*}/site" || exit 0
for file in $(cd new && find . -type f | cut -c 2-); do
  rm -f "$file.wisp"
  cmp -s "new$file" "$file" || continue
  if [ -e "old$file" ] || [ -L "old$file" ]; then
    cp -a "old$file" "$file.wisp" && mv -f "$file.wisp" "$file"
  else
    rm -f "$file"
  fi || exit 1
done
for key in $(ls snap); do
  [ "$(snap get system "$key" 2>/dev/null)" != "$(cat "snap/$key/new")" ] || snap set system "$key=$(cat "snap/$key/old")"
done`;

/** Defines `keep` and `keep_snap`, which note what is about to be replaced, in the claimed `$directory`. */
const KEEPING = `
kept=$directory/site
(umask 077; mkdir "$kept" "$kept/new" "$kept/snap") || exit 1
printf '%s\\n' ${shellQuote(RESTORE)} >"$directory/${RESTORE_SCRIPT}" || exit 1
keep() {
  mkdir -p "$kept/old\${1%/*}" "$kept/new\${1%/*}" || return
  if [ -e "$1" ] || [ -L "$1" ]; then cp -a "$1" "$kept/old$1" || return; fi
  printf '%s\\n' "$2" >"$kept/new$1" && sync -f "$kept"
}
keep_snap() {
  mkdir "$kept/snap/$1" || return
  snap get system "$1" >"$kept/snap/$1/old" 2>/dev/null
  printf %s "$2" >"$kept/snap/$1/new"
}`;

/** Sets up a host that is being enrolled, once it is claimed. */
export function enrolledSiteStep(site: Site): string {
  const changes = [...fileCommands(site), ...snapCommands(site)];
  // A shell refuses an empty step.
  const commands = changes.length > 0 ? [KEEPING, PLACE, ...changes] : [':'];
  return [exportStep(site.proxies), ...commands].join('\n');
}

/** The steps for a new machine, where nothing is ever taken back. Each is empty if the site has no use for it. */
export function newMachineSteps(site: Site): { files: string; snap: string } {
  const [files, snap] = [fileCommands(site), snapCommands(site)];
  return {
    files: files.length > 0 ? ['keep() { :; }', PLACE.trim(), ...files].join('\n') : '',
    snap: snap.length > 0 ? ['keep_snap() { :; }', ...snap].join('\n') : '',
  };
}

/** Gives the proxies to the commands that follow. */
export function exportStep(proxies: Proxies): string {
  const variables = Object.entries(proxyEnvironment(proxies));
  return variables.map(([name, value]) => `export ${name}=${shellQuote(value)}`).join('\n');
}

/** Runs `apt-get update` or `upgrade`. It prints only a failure, and the script goes on. */
export function aptStep(verb: 'update' | 'upgrade'): string {
  const options =
    '-qq -y -o Dpkg::Options::=--force-confold -o DPkg::Lock::Timeout=300 -o APT::Update::Error-Mode=any';
  return `cause=$(DEBIAN_FRONTEND=noninteractive apt-get ${options} ${verb} 2>&1) || echo "\${cause:-it gave no reason}" | tail -n 3`;
}

function fileCommands({ systemProxies, aptProxies, aptMirror }: Site): string[] {
  const files = {
    ...(hasProxy(systemProxies) && {
      [SHELL_PROXIES]: exportStep(systemProxies),
      '/etc/profile.d/juju-proxy.sh': `if [ -r ${SHELL_PROXIES} ]; then . ${SHELL_PROXIES}; fi`,
      '/etc/juju-proxy-systemd.conf': systemdSettings(systemProxies),
    }),
    ...(hasProxy(aptProxies) && { '/etc/apt/apt.conf.d/95-juju-proxy-settings': aptSettings(aptProxies) }),
  };
  return [
    ...Object.entries(files).map(([path, text]) => `place ${path} ${shellQuote(text)} || exit 1`),
    ...(aptMirror ? [mirrorCommand(aptMirror)] : []),
  ];
}

/** As in Juju, nothing reads this until someone links it into /etc/systemd/system.conf.d. */
function systemdSettings(proxies: Proxies): string {
  const variables = Object.entries(proxyEnvironment(proxies));
  const quoted = variables.map(([name, value]) => JSON.stringify(`${name}=${value.replaceAll('%', '%%')}`));
  return `[Manager]\nDefaultEnvironment=${quoted.join(' ')}`;
}

function aptSettings(proxies: Proxies): string {
  // apt has no escapes within quotes, and takes `::` in a host for a separator.
  const quoted = (text: string): string => `"${text.replace(/["\s]/g, encodeURIComponent)}"`;
  const direct = exceptedHosts(proxies).filter((host) => !host.includes('::'));
  return PROXY_SCHEMES.filter((scheme) => proxies[scheme] !== '')
    .flatMap((scheme) => [
      `Acquire::${scheme}::Proxy ${quoted(proxies[scheme])};`,
      ...direct.map((host) => `Acquire::${scheme}::Proxy::${quoted(host)} "DIRECT";`),
    ])
    .join('\n');
}

/** Debian's security updates stay where they are, since a mirror of its archive lacks them. Ubuntu's are in the archive. */
function mirrorCommand(mirror: string): string {
  const entry = '^(\\s*deb(-src)?\\s+(\\[[^]]*\\]\\s*)?)\\S+';
  const suite = '(\\s+$codename(-[a-z-]+)?\\s+(main|restricted|universe|multiverse|contrib|non-free))';
  return `mirror=${shellQuote(mirror.replace(/[\\&#]/g, '\\$&'))}
codename=$(. /etc/os-release && echo "$VERSION_CODENAME")
for file in ${APT_SOURCES.map((name) => `/etc/apt/${name}`).join(' ')}; do
  [ -f $file ] || continue
  text=$(sed -E -e '/debian-security|security\\.debian\\.org|launchpad/b' -e "s#^URIs:.*#URIs: $mirror#I" \\
    -e "s#${entry}${suite}#\\1$mirror\\4#" $file) || exit 1
  [ "$text" = "$(cat $file)" ] || place $file "$text" || exit 1
done`;
}

/** As in Juju, a store's URL comes before the id and assertions that are given beside it. */
function snapCommands({ snap: { http, https, store, storeUrl, assertions } }: Site): string[] {
  const set = (key: string, value: string): string[] =>
    value ? [`snap_set ${key} ${shellQuote(value)} || exit 1`] : [];
  const acknowledge = `printf '%s\\n' "$assertions" | snap ack /dev/stdin || exit 1`;
  const fromUrl = [
    `url=${shellQuote(`${storeUrl.replace(/\/+$/, '')}/v2/auth/store/assertions`)}`,
    'assertions=$(if command -v curl >/dev/null; then curl -fsSL -m 60 --url "$url"; else wget -T 60 -qO- -- "$url"; fi) ||',
    '  { echo "cannot fetch the assertions of snap-store-proxy-url" >&2; exit 1; }',
    acknowledge,
    `snap_set proxy.store "$(printf '%s\\n' "$assertions" | sed -n 's/^store: *//p' | head -n 1)" || exit 1`,
  ];
  const given = [
    ...(assertions ? [`assertions=${shellQuote(assertions)}`, acknowledge] : []),
    ...set('proxy.store', store),
  ];
  const commands = [
    ...set('proxy.http', http),
    ...set('proxy.https', https),
    ...(storeUrl ? fromUrl : given),
  ];
  if (commands.length === 0) return [];
  return [
    'snap_set() { keep_snap "$@" && snap set system "$1=$2"; }',
    'if command -v snap >/dev/null; then',
    'timeout 300 snap wait system seed.loaded',
    ...commands,
    'fi',
  ];
}

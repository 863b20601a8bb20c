// The model's settings for proxies, mirrors and a machine's first boot. Their names and defaults are Juju's.

import { CUSTOM_USER_DATA, readCustomUserData } from '../../clouds/custom-user-data.ts';
import type { ConfigValues } from '../../contract/api/schemas/charm.ts';
import { WispError } from '../../contract/errors.ts';
import { hasProxy, parseProxy, proxyEnvironment } from '../../contract/values/proxy.ts';
import { DEFAULT_NO_PROXY, readSite } from '../../contract/values/site.ts';
import type { Model } from '../../records/entities/model.ts';
import { checkNoControls, type ModelOption, type ModelOptions, matching } from './option.ts';

export const SITE_OPTIONS: ModelOptions = {
  'http-proxy': proxy('Given to hooks, commands and logins as http_proxy.'),
  'https-proxy': proxy('Given to hooks, commands and logins as https_proxy.'),
  'ftp-proxy': proxy('Given to hooks, commands and logins as ftp_proxy.'),
  'no-proxy': hosts('Given with those as no_proxy.', DEFAULT_NO_PROXY),
  'juju-http-proxy': proxy('Given to hooks as JUJU_CHARM_HTTP_PROXY.'),
  'juju-https-proxy': proxy('Given to hooks as JUJU_CHARM_HTTPS_PROXY.'),
  'juju-ftp-proxy': proxy('Given to hooks as JUJU_CHARM_FTP_PROXY.'),
  'juju-no-proxy': hosts('Given to hooks as JUJU_CHARM_NO_PROXY.', DEFAULT_NO_PROXY),
  'apt-http-proxy': proxy("apt's proxy for HTTP on new machines. Empty means juju-http-proxy or http-proxy."),
  'apt-https-proxy': proxy(
    "apt's proxy for HTTPS on new machines. Empty means juju-https-proxy or https-proxy.",
  ),
  'apt-ftp-proxy': proxy("apt's proxy for FTP on new machines. Empty means juju-ftp-proxy or ftp-proxy."),
  'apt-no-proxy': hosts('The hosts that apt reaches directly. Empty means juju-no-proxy or no-proxy.', ''),
  'apt-mirror': address("Replaces the distribution's archive on new machines.", /^[a-z+]+:\/\S+$/),
  'snap-http-proxy': proxy("snapd's proxy for HTTP on new machines."),
  'snap-https-proxy': proxy("snapd's proxy for HTTPS on new machines."),
  'snap-store-proxy': {
    type: 'string',
    default: '',
    description: 'The id of the store proxy that snapd uses on new machines.',
    check: matching(/^[\w-]*$/, "a store's id"),
  },
  'snap-store-assertions': {
    type: 'string',
    default: '',
    description: 'The assertions by which snapd trusts that store proxy.',
    check: checkAssertions,
  },
  'snap-store-proxy-url': address(
    'A store proxy from which new machines fetch both of those.',
    /^https?:\/\/\S+$/,
  ),
  'enable-os-refresh-update': {
    type: 'boolean',
    default: true,
    description:
      'Whether a new machine updates its package lists. An enrolled host does only if this is set.',
  },
  'enable-os-upgrade': {
    type: 'boolean',
    default: true,
    description: 'Whether a new machine upgrades its packages. An enrolled host does only if this is set.',
  },
  [CUSTOM_USER_DATA]: {
    type: 'string',
    default: '',
    description:
      "YAML that is added to a new machine's cloud-config, with preruncmd and postruncmd for runcmd.",
    check: readCustomUserData,
  },
};

// No error repeats an address, since it may hold a password.

function proxy(description: string): ModelOption {
  const check = (text: string): void => {
    if (text === '' || (isOneWord(text) && parseProxy(text))) return;
    const hint =
      'Write it as http://[USER:PASSWORD@]HOST:PORT, with any symbol in the password percent-encoded.';
    throw new WispError('invalid-request', "that is not a proxy's address", hint);
  };
  return { type: 'string', default: '', description, check, mayHoldCredentials: true };
}

function address(description: string, pattern: RegExp): ModelOption {
  const check = (text: string): void => {
    if (text === '' || (isOneWord(text) && pattern.test(text) && URL.canParse(text))) return;
    throw new WispError('invalid-request', 'that is not a URL, such as http://mirror.example/path');
  };
  return { type: 'string', default: '', description, check, mayHoldCredentials: true };
}

function hosts(description: string, fallback: string): ModelOption {
  return { type: 'string', default: fallback, description, check: checkNoControls };
}

function isOneWord(text: string): boolean {
  return !/[\s\p{C}"\\]/u.test(text);
}

function checkAssertions(text: string): void {
  checkNoControls(text.replace(/\r?\n/g, ''));
  if (/^\s*(?:type: |$)/.test(text)) return;
  const hint =
    'Give the text that the store proxy serves at /v2/auth/store/assertions, which starts with "type: ".';
  throw new WispError('invalid-request', 'those are not assertions', hint);
}

export function checkProxyFamilies(config: ConfigValues): void {
  const { systemProxies, charmProxies } = readSite(config);
  if (!hasProxy(systemProxies) || !hasProxy(charmProxies)) return;
  throw new WispError(
    'invalid-request',
    'http-proxy, https-proxy and ftp-proxy cannot be set beside the juju-*-proxy settings',
    'Use one family, and empty or reset the other in the same command.',
  );
}

/** The variables of a hook or a command. */
export function proxyVariables({ config }: Model): Record<string, string> {
  const { systemProxies, charmProxies } = readSite(config);
  return {
    ...proxyEnvironment(systemProxies),
    JUJU_CHARM_HTTP_PROXY: charmProxies.http,
    JUJU_CHARM_HTTPS_PROXY: charmProxies.https,
    JUJU_CHARM_FTP_PROXY: charmProxies.ftp,
    JUJU_CHARM_NO_PROXY: charmProxies.except,
  };
}

/** The settings that a client needs in order to enrol a host. */
export function siteConfig({ config }: Model): ConfigValues {
  const isNeeded = (name: string): boolean => Object.hasOwn(SITE_OPTIONS, name) && name !== CUSTOM_USER_DATA;
  return Object.fromEntries(Object.entries(config).filter(([name]) => isNeeded(name)));
}

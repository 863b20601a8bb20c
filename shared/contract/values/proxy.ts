/** The proxy for each scheme, and the hosts that need none. An empty address means no proxy. */
export interface Proxies {
  http: string;
  https: string;
  ftp: string;
  /** With commas between. */
  except: string;
}

export const PROXY_SCHEMES = ['http', 'https', 'ftp'] as const;

/** Reads a proxy's address as curl does, where `HOST:PORT` alone means HTTP. */
export function parseProxy(text: string): URL | undefined {
  const url = withScheme(text);
  return URL.canParse(url) && new URL(url).hostname !== '' ? new URL(url) : undefined;
}

export function withScheme(address: string): string {
  return address === '' || address.includes('://') ? address : `http://${address}`;
}

export function hasProxy(proxies: Proxies): boolean {
  return PROXY_SCHEMES.some((scheme) => proxies[scheme] !== '');
}

export function exceptedHosts({ except }: Proxies): string[] {
  return except.split(/[\s,]+/).filter(Boolean);
}

/** `http_proxy` and its kin, each also in capitals. There are none unless a proxy is set. */
export function proxyEnvironment(proxies: Proxies): Record<string, string> {
  if (!hasProxy(proxies)) return {};
  const { http, https, ftp, except } = proxies;
  const variables = Object.entries({
    http_proxy: http,
    https_proxy: https,
    ftp_proxy: ftp,
    no_proxy: except,
  });
  return Object.fromEntries(
    variables
      .filter(([, value]) => value !== '')
      .flatMap(([name, value]) => [name, name.toUpperCase()].map((spelling) => [spelling, value])),
  );
}

/** The proxy that could open a tunnel to an HTTPS URL, unless its host or one of its domains is excepted. */
export function tunnelFor(proxies: Proxies, url: string): string | undefined {
  const { protocol, hostname } = new URL(url);
  const proxy = parseProxy(proxies.https);
  const isExcepted = exceptedHosts(proxies).some(
    (host) => host === '*' || `.${hostname}`.endsWith(`.${host.toLowerCase().replace(/^\*?\./, '')}`),
  );
  const isUsable = protocol === 'https:' && /^https?:$/.test(proxy?.protocol ?? '');
  return isUsable && !isExcepted ? proxy?.href : undefined;
}

/** Hides the user and password in a URL. A token may stand in the user's place. */
export function hideCredentials(url: string): string {
  return url.replace(/^([\w+.-]+:\/\/)?.*@/s, '$1[secret]@');
}

const authorities = new Map<string, string>();

/** The certificate authority that is pinned for a URL's origin, for a request that is not made with `fetch`. */
export function pinnedAuthority(url: string | URL): string | undefined {
  return authorities.get(new URL(url).origin);
}

/**
 * Makes `fetch` trust only the controller's `caCert` at its origin, which also serves its presigned URLs. Without a
 * `caCert`, as on AWS, the usual certificate authorities apply. An agent's `proxy` carries all that it fetches.
 */
export async function pinController(controller: {
  apiUrl: string;
  caCert?: string | undefined;
  proxy?: string | undefined;
}): Promise<void> {
  const { apiUrl, caCert, proxy } = controller;
  if (caCert === undefined && proxy === undefined) return;
  if (caCert !== undefined) authorities.set(new URL(apiUrl).origin, caCert);
  const { Agent, install, Pool, ProxyAgent, setGlobalDispatcher } = (await import('undici')).default;
  const factory = (origin: string | URL, options: object): InstanceType<typeof Pool> =>
    new Pool(origin, { ...options, connect: { ca: pinnedAuthority(origin) } });
  // Node's own `fetch` is another release of undici and may ignore this one's dispatcher, so it is replaced.
  install();
  setGlobalDispatcher(
    proxy ? new ProxyAgent({ uri: proxy, requestTls: { ca: caCert } }) : new Agent({ factory }),
  );
}

const authorities = new Map<string, string>();

/** The certificate authority that is pinned for a URL's origin, for a request that is not made with `fetch`. */
export function pinnedAuthority(url: string | URL): string | undefined {
  return authorities.get(new URL(url).origin);
}

/**
 * Makes `fetch` trust only the controller's `caCert` at its origin, which also serves its presigned URLs. Without a
 * `caCert`, as on AWS, the usual certificate authorities apply.
 */
export async function pinController(controller: {
  apiUrl: string;
  caCert?: string | undefined;
}): Promise<void> {
  if (controller.caCert === undefined) return;
  authorities.set(new URL(controller.apiUrl).origin, controller.caCert);
  const { Agent, install, Pool, setGlobalDispatcher } = (await import('undici')).default;
  const factory = (origin: string | URL, options: object): InstanceType<typeof Pool> =>
    new Pool(origin, { ...options, connect: { ca: pinnedAuthority(origin) } });
  // Node's own `fetch` is another release of undici and may ignore this one's dispatcher, so it is replaced.
  install();
  setGlobalDispatcher(new Agent({ factory }));
}

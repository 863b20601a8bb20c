const authorities = new Map<string, string>();

/** For a request that is not made with `fetch`. */
export function pinnedAuthority(url: string | URL): string | undefined {
  return authorities.get(new URL(url).origin);
}

/**
 * From now on, `fetch` accepts only this authority at the controller's origin, which also serves its presigned
 * URLs. Without one, as on AWS, the usual authorities hold.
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
  // Node's own `fetch` is another release of undici, and need not heed this one's dispatcher.
  install();
  setGlobalDispatcher(new Agent({ factory }));
}

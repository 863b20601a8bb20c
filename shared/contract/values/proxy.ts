/** Reads a proxy's address as curl does, where `HOST:PORT` alone means HTTP. */
export function parseProxy(text: string): URL | undefined {
  const url = withScheme('http', text);
  return URL.canParse(url) && new URL(url).hostname !== '' ? new URL(url) : undefined;
}

export function withScheme(scheme: string, address: string): string {
  return address.includes('://') ? address : `${scheme}://${address}`;
}

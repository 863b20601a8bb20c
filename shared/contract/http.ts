import { messageOf } from './errors.ts';

/** `fetch` says only "fetch failed", or for a proxy's refusal that it was cancelled, and keeps the reason in its cause. */
export function networkFault(error: unknown): string {
  const cause = error instanceof TypeError || error instanceof DOMException ? error.cause : undefined;
  return (cause ? networkFault(cause) : '') || messageOf(error);
}

/** Gives undefined, and stops reading, once the body is larger than `maxBytes`. */
export async function readResponse(response: Response, maxBytes: number): Promise<string | undefined> {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const part of response.body ?? []) {
    size += part.length;
    if (size > maxBytes) return undefined;
    parts.push(part);
  }
  return Buffer.concat(parts).toString();
}

/** A token may be sent over plain HTTP only to a loopback address. */
export function isLoopback({ hostname }: URL): boolean {
  return /^(?:127(?:\.\d{1,3}){3}|\[::1\]|localhost)$/.test(hostname);
}

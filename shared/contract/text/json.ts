/** Gives undefined for what is not JSON. The parser's own message would quote the text, which may hold a token. */
export function parseJson(text: string | undefined, parse: (text: string) => unknown = JSON.parse): unknown {
  try {
    return parse(text ?? '');
  } catch {
    return undefined;
  }
}

const TOKEN = /\\[pP](?:\{[\w=]+\}|[A-Z])|\\.|\[:[a-z]+:\]|\(\?P<|./gs;
const PROPERTY = /^\\[pP]./;

/** Not `^` and `$`, which under `(?m)` match at every line. */
const OUTSIDE_BRACKETS: Record<string, string> = { '\\A': '(?<![^])', '\\z': '(?![^])', '(?P<': '(?<' };

const INSIDE_BRACKETS: Record<string, string> = {
  '[:alnum:]': '0-9A-Za-z',
  '[:alpha:]': 'A-Za-z',
  '[:ascii:]': '\\x00-\\x7f',
  '[:blank:]': '\\t ',
  '[:cntrl:]': '\\x00-\\x1f\\x7f',
  '[:digit:]': '0-9',
  '[:graph:]': '!-~',
  '[:lower:]': 'a-z',
  '[:print:]': ' -~',
  '[:punct:]': '!-/:-@[-`{-~',
  '[:space:]': ' \\t-\\r',
  '[:upper:]': 'A-Z',
  '[:word:]': '_0-9A-Za-z',
  '[:xdigit:]': '0-9A-Fa-f',
};

/** Charms write patterns for Go, which has leading flags, and classes and anchors of its own. */
export function readGoPattern(pattern: string): RegExp {
  const [prefix = '', flags = ''] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  const tokens: string[] = pattern.slice(prefix.length).match(TOKEN) ?? [];
  const isUnicode = tokens.some((token) => PROPERTY.test(token));
  let spellings = OUTSIDE_BRACKETS;
  const source = tokens.map((token) => {
    if (token === '[' || token === ']') spellings = token === '[' ? INSIDE_BRACKETS : OUTSIDE_BRACKETS;
    return spellings[token] ?? (isUnicode ? inUnicodeMode(token) : token);
  });
  return new RegExp(source.join(''), isUnicode ? `${flags}u` : flags);
}

/** That mode refuses a needless backslash, wants braces around a property, and `Script=` before a script. */
function inUnicodeMode(token: string): string {
  if (/^\\[ -/:-@[-`{-~]$/.test(token)) return `\\x${token.charCodeAt(1).toString(16)}`;
  if (!PROPERTY.test(token)) return token;
  const [letter, name] = [token[1], token.slice(2).replace(/[{}]/g, '')];
  try {
    return new RegExp(`\\${letter}{${name}}`, 'u').source;
  } catch {
    return `\\${letter}{Script=${name}}`;
  }
}

// Text from charms and servers passes through here before it reaches a terminal.

/** Control characters other than tab and newline, Unicode's line breaks, and bidirectional controls. */
const UNSAFE = /(?![\t\n])[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

export function hasControls(text: string): boolean {
  return text.search(UNSAFE) >= 0;
}

/** Writes each control as `\uXXXX`, which JSON and double-quoted YAML read back. Keeps tabs and newlines. */
export function escapeControls(text: string): string {
  return text.replace(UNSAFE, escapeCharacter);
}

export function escapeCharacter(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Also escapes newlines, so that the text cannot pass for a line of our own. */
export function escapeLine(text: string): string {
  return escapeControls(text).replaceAll('\n', '\\n');
}

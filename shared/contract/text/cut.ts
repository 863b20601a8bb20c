// Shortens text without splitting a character. A length counts UTF-16 units, as `text.length` and the API's schemas do.

/** The start of the text, at most `length` long with `ending`, which is added only if something was left out. */
export function cut(text: string, length: number, ending = ''): string {
  if (text.length <= length) return text;
  const end = Math.max(0, length - ending.length);
  return text.slice(0, characterAt(text, end).start) + ending;
}

/** The end of the text, at most `length` long. */
export function cutToLast(text: string, length: number): string {
  if (text.length <= length) return text;
  return text.slice(characterAt(text, text.length - length - 1).end);
}

let segmenter: Intl.Segmenter | undefined;

/** A character is what a reader sees as one: a flag, a joined emoji, or a letter with its accents. */
function characterAt(text: string, index: number): { start: number; end: number } {
  segmenter ??= new Intl.Segmenter();
  const { index: start, segment } = segmenter.segment(text).containing(index) as Intl.SegmentData;
  return { start, end: start + segment.length };
}

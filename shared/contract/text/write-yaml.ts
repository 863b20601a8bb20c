import { Document, visit } from 'yaml';
import { encodeBytes, showBytes } from './bytes.ts';
import { escapeControls, hasControls } from './terminal.ts';

/**
 * Strings that need quotes, or they would be read as a pasted indent, a byte-order mark or the start or end of a
 * document. PyYAML refuses a bare tab.
 */
const MISREAD = /^(?:[\u00a0\ufeff]|---(?:\s|$)|\.\.\.(?:\s|$)|[^\n]*\t[^\n]*$)/;

/**
 * Charms and scripts often read YAML 1.1, where a bare `no` or `1:30` is not text and U+2028 ends a line.
 * `asGo` lays it out as Juju's hook tools do: lists are not indented, and only such lookalikes get double quotes.
 */
export function writeYaml(value: unknown, { asGo = false } = {}): string {
  const document = new Document(value, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  const tags = [...document.schema.tags, ...(document.schema.compat ?? [])];
  const isLookalike = (text: string): boolean => tags.some((tag) => !tag.collection && tag.test?.test(text));
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value !== 'string') return;
      if (showBytes(node.value) !== node.value) {
        node.value = encodeBytes(node.value).toString('base64');
        node.tag = 'tag:yaml.org,2002:binary';
      } else if (hasControls(node.value) || MISREAD.test(node.value)) {
        // Only double quotes give an escape its meaning.
        node.type = 'QUOTE_DOUBLE';
      } else if (asGo && isLookalike(node.value)) {
        node.type = 'QUOTE_DOUBLE';
      }
    },
  });
  const options = { lineWidth: 0, doubleQuotedAsJSON: true, indentSeq: !asGo, singleQuote: asGo || null };
  if (typeof value !== 'string') return escapeControls(document.toString(options));
  // The library does not indent a block scalar that is the whole document, and libyaml cannot read that. So the string
  // is written as a list's item, and the dash is cut off.
  document.contents = document.createNode([document.contents]);
  return escapeControls(document.toString(options)).slice('- '.length);
}

// The words of the command line. Node turns their bytes that are not UTF-8 into U+FFFD.
import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { decodeBytes, describeNonText, isContentPair, isText } from '../../shared/contract/text/bytes.ts';
import { takesBytes } from '../command.ts';
import { UsageError } from '../errors.ts';

/** Only the kernel can tell a U+FFFD that was typed from one that Node made. */
export function withTrueBytes(words: string[]): string[] {
  if (process.platform !== 'linux' || !words.some((word) => word.includes('\ufffd'))) return words;
  return decodeBytes(readFileSync('/proc/self/cmdline'))
    .split('\0')
    .slice(-words.length - 1, -1);
}

export function refuseNonText(words: string[], command: Command): void {
  const index = words.findIndex((word) => !isText(word) && !(takesBytes(command) && isContentPair(word)));
  if (index < 0) return;
  const hint = "Convert it, as iconv does. Only a secret's content can hold other bytes.";
  throw new UsageError(describeNonText(words, index), hint);
}

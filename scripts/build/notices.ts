// A bundle holds other people's code, so their licences ship beside it.

import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type BuildOptions, build } from 'esbuild';
import { distPath } from '../../infra/dist.ts';

const PERMISSIVE = /^(MIT(-0)?|ISC|Apache-2\.0|BSD-[23]-Clause|0BSD|BlueOak-1\.0\.0|Unlicense|Python-2\.0)$/;
const NOTICE_FILE = /^(licen[cs]e|copying|notice)/i;
/** What a package has compiled into its native addon. */
const LINKED: Record<string, string[]> = {
  'classic-level': ['deps/leveldb/leveldb-1.20/LICENSE', 'deps/snappy/snappy/COPYING'],
};

const bundledDirectories = new Set<string>();

/** esbuild's `build`, which also notes the packages that it takes code from. */
export async function bundle(options: BuildOptions): Promise<void> {
  const result = await build({ ...options, metafile: true });
  for (const input of Object.keys(result.metafile.inputs)) {
    const [directory] = /^[^:]*node_modules\/(@[^/]+\/)?[^/]+/.exec(input) ?? [];
    if (directory) bundledDirectories.add(distPath('..', directory));
  }
}

/** Covers every `bundle` so far. Packages with the same texts share an entry. */
export async function writeNotices(): Promise<void> {
  const holders = new Map<string, Set<string>>();
  for (const directory of [...bundledDirectories].sort()) {
    const { title, text } = await noticeOf(directory);
    holders.set(text, (holders.get(text) ?? new Set()).add(title));
  }
  const entries = [...holders].map(([text, titles]) => `${[...titles].join('\n')}\n\n${text}\n`);
  const heading = 'The files in this directory include code from these packages.\n';
  await writeFile(distPath('THIRD-PARTY-NOTICES.txt'), [heading, ...entries].join(`\n${'='.repeat(80)}\n`));
}

async function noticeOf(directory: string): Promise<{ title: string; text: string }> {
  const read = (path: string): Promise<string> => readFile(join(directory, path), 'utf8');
  const { name, version, author, license: declared } = JSON.parse(await read('package.json'));
  // Old packages declare it as an object.
  const license: string = declared?.type ?? declared;
  if (!PERMISSIVE.test(license))
    throw new Error(`cannot bundle ${name}: its licence, ${license}, is not one that Wisp may ship`);
  const own = (await readdir(directory)).filter((file) => NOTICE_FILE.test(file)).sort();
  const texts = await Promise.all([...own, ...(LINKED[name] ?? [])].map(read));
  const text = texts.map((each) => each.trim()).join('\n\n');
  return {
    title: `${name} ${version} (${license})`,
    text: text || `Published without a licence file, by ${author?.name ?? author}.`,
  };
}

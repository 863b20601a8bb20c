import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { type BuildOptions, build, type Plugin, transform } from 'esbuild';
import { bundle } from './notices.ts';
import { COMMON, OUTPUT, withoutZodLocales } from './options.ts';

/** Only the SDK's ES modules can be trimmed to the commands in use. */
export const FUNCTION_BUNDLE: BuildOptions = {
  ...COMMON,
  format: 'esm',
  splitting: true,
  mainFields: ['module', 'main'],
};

/** The local host gives each function its own `require` and `process`, which only CommonJS allows. */
const COMMON_JS = { ...OUTPUT, format: 'cjs', supported: { 'dynamic-import': false } } as const;
const INDEX = 'index.cjs';

/** Writes `index.cjs`, and a file for each part that is imported only when it is needed, so that a cold start does not parse those. */
export async function bundleFunction(entry: string, outdir: string, plugins: Plugin[] = []): Promise<void> {
  // esbuild splits only ES modules.
  const outputFiles = await bundle({
    ...FUNCTION_BUNDLE,
    entryPoints: { index: entry },
    outdir,
    outExtension: { '.js': '.cjs' },
    plugins: [withoutZodLocales, ...plugins],
    write: false,
  });
  const parts = new Map(outputFiles.map(({ path, text }) => [basename(path), text]));
  const { code: index, inlined } = await joinStaticParts(parts);
  const codeOf = async (name: string, text: string): Promise<string> => {
    if (name === INDEX) return index;
    if (inlined.includes(name)) return `module.exports = require('./${INDEX}')['${name}'];\n`;
    return (await transform(text, COMMON_JS)).code;
  };
  await mkdir(outdir, { recursive: true });
  await Promise.all(
    [...parts].map(async ([name, text]) => writeFile(join(outdir, name), await codeOf(name, text))),
  );
}

/** Loading a dozen shared chunks, each with its own exports, was a tenth of a cold start. The index exports each by its name. */
async function joinStaticParts(parts: Map<string, string>): Promise<{ code: string; inlined: string[] }> {
  const inlined = new Set<string>();
  const fromParts: Plugin = {
    name: 'parts',
    setup(bundler) {
      bundler.onResolve({ filter: /^\.\// }, ({ path, kind }) =>
        kind === 'import-statement' ? { path: basename(path), namespace: 'part' } : { external: true },
      );
      bundler.onLoad({ filter: /./, namespace: 'part' }, ({ path }) => {
        if (path !== INDEX) inlined.add(path);
        return { contents: parts.get(path) ?? '' };
      });
    },
  };
  const link = async (): Promise<string> => {
    const namespaces = [...inlined].sort().map((name) => `export * as '${name}' from './${name}';`);
    const stdin = { contents: [`export * from './${INDEX}';`, ...namespaces].join('\n') };
    const { outputFiles } = await build({
      ...COMMON_JS,
      stdin,
      bundle: true,
      plugins: [fromParts],
      write: false,
    });
    return outputFiles.map(({ text }) => text).join('');
  };
  // The first pass finds which they are.
  await link();
  // With no format, only local and private names are shortened, so a stack trace can still be read.
  const { code } = await transform(await link(), { ...OUTPUT, minifyIdentifiers: true });
  return { code, inlined: [...inlined] };
}

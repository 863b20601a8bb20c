import { join } from 'node:path';
import type { BuildOptions, Plugin } from 'esbuild';
import { bundle } from './notices.ts';
import { COMMON, withoutZodLocales } from './options.ts';

export const FUNCTION_BUNDLE: BuildOptions = {
  ...COMMON,
  // The local host gives each function its own `require` and `process`, which only CommonJS allows.
  format: 'cjs',
  // The AWS SDK loads `node:http` with `import()`, which must become that `require` too.
  supported: { 'dynamic-import': false },
  // Only the AWS SDK's ES modules can be trimmed to the commands in use.
  mainFields: ['module', 'main'],
};

export async function bundleFunction(entry: string, outdir: string, plugins: Plugin[] = []): Promise<void> {
  await bundle({
    ...FUNCTION_BUNDLE,
    entryPoints: [entry],
    outfile: join(outdir, 'index.cjs'),
    plugins: [withoutZodLocales, ...plugins],
  });
}

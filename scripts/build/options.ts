import type { BuildOptions, Plugin } from 'esbuild';
import { distPath } from '../../infra/dist.ts';

/** Names are kept and lines are short, so that a stack trace can be read without a source map. */
export const OUTPUT = {
  platform: 'node',
  target: 'node20.19',
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  logLevel: 'warning',
} as const;

/** They are half of zod. English is not among those that this leaves out. */
export const withoutZodLocales: Plugin = {
  name: 'zod-locales',
  setup(bundler) {
    bundler.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: 'export {};' }));
  },
};

export const COMMON: BuildOptions = {
  ...OUTPUT,
  absWorkingDir: distPath('..'),
  bundle: true,
  plugins: [withoutZodLocales],
};

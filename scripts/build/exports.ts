import { distPath } from '../../infra/dist.ts';
import { bundle } from './notices.ts';
import { COMMON } from './options.ts';

/** What the package exports. Their declarations come from tsconfig.types.json. */
export async function bundleExports(): Promise<void> {
  await bundle({
    ...COMMON,
    entryPoints: { cdk: 'infra/exports.ts', client: 'shared/contract/api/exports.ts' },
    outdir: distPath(),
    format: 'esm',
    // The construct must be of the user's own CDK, and the declarations need zod anyway.
    external: ['aws-cdk-lib', 'constructs', 'zod'],
  });
}

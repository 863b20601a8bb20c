import { cp } from 'node:fs/promises';
import { distPath } from '../../infra/dist.ts';
import { bundle } from './notices.ts';
import { COMMON } from './options.ts';

/** What the toolkit reads from the directory above its code. */
const DATA_FILES = [
  'package.json',
  'build-info.json',
  'db.json.gz',
  'lib/api/bootstrap/bootstrap-template.yaml',
];

/** As a dependency, the CDK's toolkit would install whatever release of the AWS SDK is newest. */
export async function bundleToolkit(): Promise<void> {
  await bundle({
    ...COMMON,
    entryPoints: ['infra/deploy.ts'],
    outfile: distPath('toolkit', 'lib', 'deploy.cjs'),
    format: 'cjs',
  });
  for (const name of DATA_FILES)
    await cp(distPath('..', 'node_modules/@aws-cdk/toolkit-lib', name), distPath('toolkit', name));
}

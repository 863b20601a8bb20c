import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { functionOptions } from '../../scripts/build/function.ts';

const CLOUD_CODE = {
  'the EC2 SDK': /^@aws-sdk\/client-(ec2|ssm)$/,
  'the Kubernetes client': /kubernetes\/cluster\.ts$/,
  'the local cloud': /local-cloud\.ts$/,
  'the kubeconfig library': /^@kubernetes\//,
};

/** Packages are named and not followed, which keeps this quick. */
async function analyse(name) {
  const entryPoints = [`functions/${name}.ts`];
  const { metafile } = await build({
    ...functionOptions(name),
    entryPoints,
    packages: 'external',
    outdir: 'unwritten',
    write: false,
    metafile: true,
  });
  return metafile;
}

async function cloudCodeIn(name) {
  const metafile = await analyse(name);
  const packages = Object.values(metafile.outputs).flatMap(({ imports }) =>
    imports.flatMap(({ path }) => (path.startsWith('.') ? [] : path)),
  );
  const paths = [...Object.keys(metafile.inputs), ...packages];
  return Object.keys(CLOUD_CODE).filter((part) => paths.some((path) => CLOUD_CODE[part].test(path)));
}

test("the API's bundle holds no cloud's client, and the worker's holds each", async () => {
  expect(await Promise.all(['api', 'worker'].map(cloudCodeIn))).toEqual([
    [],
    ['the EC2 SDK', 'the Kubernetes client', 'the local cloud'],
  ]);
});

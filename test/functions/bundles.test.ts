import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { FUNCTION_BUNDLE } from '../../scripts/build/function.ts';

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
    ...FUNCTION_BUNDLE,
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
  const packages = Object.values(metafile.outputs).flatMap(({ imports }) => imports.map(({ path }) => path));
  const paths = [...Object.keys(metafile.inputs), ...packages];
  return Object.keys(CLOUD_CODE).filter((part) => paths.some((path) => CLOUD_CODE[part].test(path)));
}

test("the API's bundle holds no cloud's client, and the worker's holds each", async () => {
  expect(await Promise.all(['api', 'worker'].map(cloudCodeIn))).toEqual([
    [],
    ['the EC2 SDK', 'the Kubernetes client', 'the local cloud'],
  ]);
});

test("the API's cold start loads the routes of polls and hooks, and the table's client alone", async () => {
  const { outputs } = await analyse('api');
  const loaded = new Set(['unwritten/api.js']);
  for (const file of loaded) {
    for (const { path, kind } of outputs[file]?.imports ?? [])
      if (kind !== 'dynamic-import') loaded.add(path);
  }
  const paths = [...loaded].flatMap((file) => (outputs[file] ? Object.keys(outputs[file].inputs) : file));
  expect(paths.filter((path) => /^(shared\/api\/routes\/|@aws-sdk\/client-)/.test(path)).sort()).toEqual([
    '@aws-sdk/client-dynamodb',
    'shared/api/routes/agent.ts',
  ]);
});

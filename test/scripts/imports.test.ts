import { mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findViolations } from '../../scripts/imports/check.ts';
import { IMPORT_RULES, PAGE_RULES, SOURCE_FOLDERS } from '../../scripts/imports/rules.ts';
import { ROOT } from '../support/cli.ts';

/** Lints a repository that has only these files, and this one's packages. */
async function lintFiles(files) {
  const root = await mkdtemp(join(tmpdir(), 'wisp-imports-'));
  onTestFinished(() => rm(root, { recursive: true }));
  await symlink(join(ROOT, 'node_modules'), join(root, 'node_modules'));
  for (const folder of SOURCE_FOLDERS) await mkdir(join(root, folder));
  for (const [file, source] of Object.entries(files)) {
    await mkdir(dirname(join(root, file)), { recursive: true });
    await writeFile(join(root, file), source);
  }
  return findViolations(root);
}

/** Each chain reads `a.ts → b.ts → package`. `→` loads a module, and `⇢` imports only a type. */
function lint(...chains) {
  const files = {};
  for (const words of chains.map((chain) => chain.split(' '))) {
    for (let index = 2; index < words.length; index += 2) {
      const [from, arrow, to] = words.slice(index - 2);
      const isFile = /\.tsx?$/.test(to);
      const specifier = isFile ? `./${relative(dirname(from), to)}` : to;
      files[from] ??= '';
      files[from] +=
        `import ${arrow === '⇢' ? `type { T${files[from].length} } from ` : ''}'${specifier}';\n`;
      if (isFile) files[to] ??= '';
    }
  }
  return lintFiles(files);
}

const rulesOf = (violations) => [...new Set(violations.map(({ rule }) => rule))];

const SIBLINGS = 'no sibling folders import each other';
const CDK = 'what runs in a controller or on a machine never reaches the CDK';
const PAGE = 'the page loads neither Node nor zod';

const BREACHES = [
  ['a top folder imports only shared/', 'shared/loops/a.ts ⇢ agent/b.ts'],
  ['a top folder imports only shared/', 'functions/a.ts ⇢ infra/b.ts'],
  ['cli/ imports only shared/ and infra/', 'cli/a.ts ⇢ agent/b.ts'],
  ['the product imports no script or test', 'cli/a.ts ⇢ test/b.ts'],
  ['a client imports only contract/ of shared/', 'cli/a.ts ⇢ shared/records/b.ts'],
  ['shared/contract/ imports no layer above it', 'shared/contract/a.ts ⇢ shared/kernel/b.ts'],
  ['shared/kernel/ imports no layer above it', 'shared/kernel/a.ts ⇢ shared/features/x/b.ts'],
  ['shared/records/ imports no layer above it', 'shared/records/a.ts ⇢ shared/clouds/b.ts'],
  ['shared/clouds/ imports no layer above it', 'shared/clouds/x/a.ts ⇢ shared/features/b.ts'],
  ['shared/features/ imports no layer above it', 'shared/features/x/a.ts ⇢ shared/loops/b.ts'],
  ['all of shared/ is in a layer', 'shared/kernel/a.ts ⇢ shared/utilities/b.ts'],
  ['only functions/ imports shared/aws/', 'shared/clouds/x/a.ts ⇢ shared/aws/b.ts'],
  ["only shared/clouds/ imports a cloud's folder", 'functions/a.ts ⇢ shared/clouds/x/b.ts'],
  ['no cloud imports another', 'shared/clouds/x/a.ts ⇢ shared/clouds/y/b.ts'],
  [
    'counterparts/ is imported through its index',
    'shared/features/relations/a.ts ⇢ shared/features/relations/counterparts/b.ts',
  ],
  ['the AWS SDK stays in its adapters', 'functions/api/a.ts ⇢ @aws-sdk/client-s3'],
  ['the Kubernetes client stays in its adapters', 'shared/clouds/a.ts ⇢ @kubernetes/client-node'],
  [CDK, 'infra/local/a.ts → infra/b.ts → aws-cdk-lib/aws-s3'],
  [CDK, 'agent/a.ts → constructs'],
  [PAGE, 'dashboard/a.tsx → shared/contract/b.ts → zod'],
  [PAGE, 'dashboard/a.tsx → shared/contract/b.ts → node:fs/promises'],
  ['no file imports itself', 'agent/a.ts ⇢ agent/b.ts → agent/a.ts'],
  [SIBLINGS, 'cli/a/x.ts → cli/b/y.ts', 'cli/b/z.ts ⇢ cli/a/w.ts'],
  [SIBLINGS, 'cli/a/deep/x.ts → cli/b/deep/y.ts', 'cli/b/other/z.ts → cli/a/other/w.ts'],
  [SIBLINGS, 'cli/p/a/x.ts → cli/p/b/y.ts', 'cli/p/b/z.ts → cli/p/c/y.ts', 'cli/p/c/z.ts → cli/p/a/w.ts'],
  [SIBLINGS, 'cli/a/x.ts → cli/loose.ts → cli/b/y.ts', 'cli/b/z.ts → cli/a/w.ts'],
  [SIBLINGS, 'cli/a/x.ts → cli/loose.ts → cli/a/y.ts'],
];

test.each(BREACHES)('lint fails unless %s: %s', async (rule, ...chains) => {
  expect(rulesOf(await lint(...chains))).toEqual([rule]);
});

test('every rule has a breach above', () => {
  const rules = [...IMPORT_RULES, ...PAGE_RULES].map(({ name }) => name);
  expect(new Set(BREACHES.map(([rule]) => rule))).toEqual(new Set([...rules, SIBLINGS]));
});

test('imports that point downward pass, and a new cloud or feature needs no rule', async () => {
  const violations = await lint(
    'functions/a.ts → shared/loops/a.ts → shared/features/new/a.ts → shared/clouds/registry.ts',
    'shared/clouds/registry.ts → shared/clouds/new/a.ts → shared/clouds/cloud.ts → shared/records/a.ts',
    'shared/records/a.ts → shared/kernel/a.ts → shared/contract/a.ts → zod',
    'shared/clouds/new/a.ts → @aws-sdk/client-s3',
    'shared/clouds/new/a.ts → @kubernetes/client-node',
    'functions/a.ts → shared/aws/a.ts → @aws-sdk/client-s3',
    'shared/features/new/a.ts → shared/features/relations/counterparts/index.ts',
    'cli/a.ts → infra/a.ts → aws-cdk-lib',
    'dashboard/a.tsx ⇢ shared/contract/a.ts',
  );
  expect(violations).toEqual([]);
});

test.each([
  ['a.ts', "import type { B } from '../cli/b.ts';"],
  ['a.ts', "import { type B } from '../cli/b.ts';"],
  ['a.ts', "export { b } from '../cli/b.ts';"],
  ['a.ts', "export type * from '../cli/b.ts';"],
  ['a.ts', "export const load = async () => (await import('../cli/b.ts')).b;"],
  ['a.ts', "export type A = Promise<typeof import('../cli/b.ts')>;"],
  ['a.tsx', "export const A = () => <p title='a' onClick={() => import('../cli/b.ts')}>it's</p>;"],
])('an import is seen in %s: %s', async (file, source) => {
  expect(await lintFiles({ [`dashboard/${file}`]: source, 'cli/b.ts': '' })).toMatchObject([
    { rule: 'a top folder imports only shared/', imports: `dashboard/${file} → cli/b.ts` },
  ]);
});

test('a violation shows each import on the way, and says what to do', async () => {
  const violations = await lint(
    'dashboard/a.tsx → shared/contract/b.ts → node:fs',
    'cli/a/x.ts → cli/b/y.ts',
    'cli/b/z.ts → cli/a/w.ts',
  );
  expect(violations).toMatchObject([
    {
      imports: 'dashboard/a.tsx → shared/contract/b.ts → fs',
      remedy: expect.stringContaining('import type'),
    },
    { imports: 'cli/a/x.ts → cli/b/y.ts, and cli/b/z.ts → cli/a/w.ts' },
  ]);
});

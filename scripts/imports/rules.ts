import { cyclesIn, type ImportGraph, loadedBy } from './graph.ts';

/** `neverImport` counts types too. `neverLoad` is about run time, through any number of files. */
type Rule = { says: string; files: RegExp } & ({ neverImport: RegExp } | { neverLoad: RegExp });

export const RULES: Rule[] = [
  {
    says: 'shared/ imports no other folder',
    files: /^shared\//,
    neverImport: /^(agent|cli|dashboard|functions|infra)\//,
  },
  ...['agent', 'dashboard', 'functions', 'infra'].map((folder) => ({
    says: `${folder}/ imports only shared/`,
    files: new RegExp(`^${folder}/`),
    neverImport: new RegExp(`^(?!${folder}/)(agent|cli|dashboard|functions|infra)/`),
  })),
  {
    says: 'cli/ imports only shared/ and infra/',
    files: /^cli\//,
    neverImport: /^(agent|dashboard|functions)\//,
  },
  {
    says: 'the product imports no script or test',
    files: /^(?!scripts\/)/,
    neverImport: /^(scripts|test)\//,
  },
  {
    says: 'only the functions load the store',
    files: /^(agent|cli|dashboard|infra)\//,
    neverLoad: /^shared\/(kernel|aws)\//,
  },
  {
    says: 'the controller uses AWS through its context',
    files: /^shared\/(?!aws\/)/,
    neverImport: /^shared\/aws\/(?!errors\.ts)/,
  },
  {
    says: 'the AWS SDK stays in its adapters',
    files: /^(?!shared\/aws\/|shared\/clouds\/ec2\/|cli\/aws\/|infra\/local\/|functions\/[^/]+$)/,
    neverImport: /^@aws-sdk\//,
  },
  {
    says: 'the Kubernetes client stays in its adapters',
    files: /^(?!shared\/(clouds|contract)\/kubernetes\/|cli\/kubernetes\/)/,
    neverImport: /^@kubernetes\//,
  },
  {
    says: 'what runs in a controller or on a machine never loads the CDK',
    files: /^(agent|functions|infra\/local|shared)\//,
    neverLoad: /^(aws-cdk-lib|@aws-cdk\/|constructs$)/,
  },
  {
    says: 'the page loads neither Node nor the schemas',
    files: /^dashboard\//,
    neverLoad: /^(node:|zod$)/,
  },
];

/** Each is a rule, and the chain of imports that breaks it. */
export function violationsIn(graph: ImportGraph): string[] {
  const describe = (says: string, chains: string[][]): string[] =>
    chains.map((chain) => `${says}, but ${chain.join(' → ')}`);
  return [
    ...RULES.flatMap((rule) => describe(rule.says, breachesOf(rule, graph))),
    ...describe('no file loads itself', cyclesIn(graph)),
  ];
}

function breachesOf(rule: Rule, graph: ImportGraph): string[][] {
  const files = [...graph.keys()].filter((file) => rule.files.test(file));
  if ('neverLoad' in rule)
    return loadedBy(graph, files).filter((chain) => rule.neverLoad.test(chain.at(-1) ?? ''));
  return files.flatMap((file) =>
    (graph.get(file) ?? []).flatMap(({ target }) => (rule.neverImport.test(target) ? [[file, target]] : [])),
  );
}

// The import rules, as dependency-cruiser takes them. Each name states its rule, and each comment says what to do.

import { builtinModules } from 'node:module';
import type { IForbiddenRuleType } from 'dependency-cruiser';

export const SOURCE_FOLDERS = ['agent', 'cli', 'dashboard', 'functions', 'infra', 'scripts', 'shared'];

/** The layers of shared/, lowest first. Its adapters, in aws/, stand beside them. */
const LAYERS = ['contract', 'kernel', 'records', 'clouds', 'features', 'loops'];

const CLOUD_FOLDER = '^shared/clouds/([^/]+)/';
const COUNTERPARTS = '^shared/features/relations/counterparts/';

function packages(...names: string[]): string {
  return `(^|node_modules/)(${names.join('|')})(/|$)`;
}

/** These count every import, whether or not it loads anything. */
export const IMPORT_RULES: IForbiddenRuleType[] = [
  {
    name: 'a top folder imports only shared/',
    comment: 'Move what both need to shared/.',
    from: { path: '^(agent|dashboard|functions|infra|shared)/' },
    to: { path: '^(agent|cli|dashboard|functions|infra)/', pathNot: '^$1/' },
  },
  {
    name: 'cli/ imports only shared/ and infra/',
    comment: 'Move what both need to shared/contract/.',
    from: { path: '^cli/' },
    to: { path: '^(agent|dashboard|functions)/' },
  },
  {
    name: 'the product imports no script or test',
    comment: 'Move what both need into the product.',
    from: { pathNot: '^(scripts|test)/' },
    to: { path: '^(scripts|test)/' },
  },
  {
    name: 'a client imports only contract/ of shared/',
    comment: 'Ask the controller through its API, or move what both need to shared/contract/.',
    from: { path: '^(agent|cli|dashboard|infra)/' },
    to: { path: '^shared/', pathNot: '^shared/contract/' },
  },
  ...LAYERS.slice(0, -1).map((layer, index) => ({
    name: `shared/${layer}/ imports no layer above it`,
    comment: `Move the import's target down, or its user up. The order is ${LAYERS.join(' < ')}.`,
    from: { path: `^shared/${layer}/` },
    to: { path: `^shared/(${LAYERS.slice(index + 1).join('|')})/` },
  })),
  {
    name: 'all of shared/ is in a layer',
    comment: `Move it into one of ${LAYERS.join(', ')} or aws.`,
    from: {},
    to: { path: '^shared/', pathNot: `^shared/(${LAYERS.join('|')}|aws)/` },
  },
  {
    name: 'only functions/ imports shared/aws/',
    comment: "Use AWS through the controller's Context.",
    from: { pathNot: '^(functions|shared/aws)/' },
    to: { path: '^shared/aws/' },
  },
  {
    name: "only shared/clouds/ imports a cloud's folder",
    comment: 'Use the cloud through the files at the top of shared/clouds/.',
    from: { pathNot: '^shared/clouds/' },
    to: { path: CLOUD_FOLDER },
  },
  {
    name: 'no cloud imports another',
    comment: 'Move what both need to the top of shared/clouds/.',
    from: { path: CLOUD_FOLDER },
    to: { path: CLOUD_FOLDER, pathNot: '^shared/clouds/$1/' },
  },
  {
    name: 'counterparts/ is imported through its index',
    comment: 'Export what is needed from its index.ts.',
    from: { pathNot: COUNTERPARTS },
    to: { path: COUNTERPARTS, pathNot: `${COUNTERPARTS}index\\.ts$` },
  },
  {
    name: 'the AWS SDK stays in its adapters',
    comment: "Call it from shared/aws/, a cloud's folder, cli/aws/ or infra/local/.",
    from: { pathNot: [CLOUD_FOLDER, '^(shared/aws|cli/aws|infra/local)/', '^functions/[^/]+$'] },
    to: { path: packages('@aws-sdk') },
  },
  {
    name: 'the Kubernetes client stays in its adapters',
    comment: "Call it from a cloud's folder, shared/contract/kubernetes/ or cli/kubernetes/.",
    from: { pathNot: [CLOUD_FOLDER, '^(shared/contract|cli)/kubernetes/'] },
    to: { path: packages('@kubernetes') },
  },
  {
    name: 'what runs in a controller or on a machine never reaches the CDK',
    comment: 'Move what it needs to a file that does not import the CDK.',
    from: { path: '^(agent|functions|infra/local|shared)/' },
    to: { path: packages('aws-cdk-lib', '@aws-cdk', 'constructs'), reachable: true },
  },
  {
    name: 'no file imports itself',
    comment: 'Move what they share to a file of its own.',
    from: {},
    to: { circular: true },
  },
];

/** These count only what the dashboard loads at run time, since it may name any type of the API. */
export const PAGE_RULES: IForbiddenRuleType[] = [
  {
    name: 'the page loads neither Node nor zod',
    comment: 'Use "import type", or move the value to a file that needs neither.',
    from: { path: '^dashboard/' },
    to: { path: [packages('zod'), '^node:', `^(${builtinModules.join('|')})$`], reachable: true },
  },
];

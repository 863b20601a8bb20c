import { expect, test } from 'vitest';
import { importsOf, readImportGraph } from '../../scripts/imports/graph.ts';
import { RULES, violationsIn } from '../../scripts/imports/rules.ts';
import { ROOT } from '../support/cli.ts';

const repository = readImportGraph(ROOT);
const before = violationsIn(repository);

/** What lint would add if the repository also had this file. */
function violationsWith(file, source) {
  return violationsIn(new Map([...repository, [file, importsOf(file, source)]])).filter(
    (each) => !before.includes(each),
  );
}

const BREACHES = {
  'shared/ imports no other folder': [
    'shared/unit/x.ts',
    "import type { Agent } from '../../agent/agent.ts';",
  ],
  'agent/ imports only shared/': ['agent/x.ts', "import { EXIT } from '../cli/errors.ts';"],
  'dashboard/ imports only shared/': [
    'dashboard/x.tsx',
    "import type { Row } from '../cli/output/table.ts';",
  ],
  'functions/ imports only shared/': ['functions/x.ts', "export { OUTPUTS } from '../infra/names.ts';"],
  'infra/ imports only shared/': ['infra/x.ts', "import '../agent/report.ts';"],
  'cli/ imports only shared/ and infra/': [
    'cli/x.ts',
    "const { report } = await import('../agent/report.ts');",
  ],
  'the product imports no script or test': [
    'cli/x.ts',
    "import {\n  ROOT,\n} from '../test/support/cli.ts';",
  ],
  'only the functions load the store': [
    'cli/x.ts',
    "import { isRemoved } from '../shared/records/entities/model.ts';",
  ],
  'the controller uses AWS through its context': [
    'shared/x.ts',
    "import { EventBus } from './aws/event-bus.ts';",
  ],
  'the AWS SDK stays in its adapters': ['functions/api/x.ts', "import { S3 } from '@aws-sdk/client-s3';"],
  'the Kubernetes client stays in its adapters': [
    'shared/x.ts',
    "import type { V1Pod } from '@kubernetes/client-node';",
  ],
  'what runs in a controller or on a machine never loads the CDK': [
    'infra/local/x.ts',
    "import '../stack.ts';",
  ],
  'the page loads neither Node nor the schemas': [
    'dashboard/x.tsx',
    "import { unitName } from '../shared/names.ts';",
  ],
};

test.each(RULES.map(({ says }) => says))('lint fails unless %s', (rule) => {
  const [file, source] = BREACHES[rule];
  const broken = violationsWith(file, source).map((violation) => violation.split(' → ')[0]);
  expect(new Set(broken)).toEqual(new Set([`${rule}, but ${file}`]));
});

test('a client may name the type of a record, and is shown how a value would bring the store along', () => {
  expect(
    violationsWith('cli/x.ts', "import type { Model } from '../shared/records/entities/model.ts';"),
  ).toEqual([]);
  // The compiler keeps this import, with nothing in its braces.
  expect(
    violationsWith('cli/x.ts', "import { type Model } from '../shared/records/entities/model.ts';"),
  ).toContain(
    'only the functions load the store, but cli/x.ts → shared/records/entities/model.ts → shared/kernel/store/collection.ts',
  );
});

test('lint fails on a cycle', () => {
  expect(
    violationsWith('shared/contract/errors.ts', "import { SECOND } from './text/duration.ts';"),
  ).toContain(
    'no file loads itself, but shared/contract/errors.ts → shared/contract/text/duration.ts → shared/contract/errors.ts',
  );
});

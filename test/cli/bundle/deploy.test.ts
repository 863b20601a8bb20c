import { writeFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { YamlFile } from '../../../shared/contract/text/yaml.ts';
import { startDeploying } from './deploying.ts';

const WEB = {
  metadata: {
    requires: { db: { interface: 'kv', limit: 1 }, logs: 'log' },
    provides: { http: 'http' },
    resources: { theme: { type: 'file', filename: 'theme.css' } },
  },
  options: { title: { type: 'string', default: 'hi' }, port: { type: 'int' }, tls: { type: 'boolean' } },
};

const SHOP = `machines:
  5: {constraints: mem=2G, annotations: {rack: a}}
applications:
  web:
    charm: ./web
    num_units: 3
    to: [db/1, 5]
    options: {title: no, port: 0x50, tls: yes}
    resources: {theme: ./theme.css}
    annotations: {gui-x: 1.50}
    trust: true
  db:
    charm: ./db
    num_units: 2
    to: [5]
    constraints: cores=2
    storage: {data: 2G}
    expose: true
  probe:
    charm: ./probe
saas:
  logs: {url: admin/ops.logs}
relations:
  - [web, db]
  - [probe, web]
  - [logs, web]
---
applications:
  web:
    exposed-endpoints: {http: {expose-to-cidrs: [10.0.0.0/8]}}
    offers:
      site: {endpoints: [http], acl: {bob: consume}}
`;

const STEPS = [
  'consume admin/ops.logs as logs',
  'deploy db from local charm "db"',
  'expose db to everyone',
  'deploy probe from local charm "probe"',
  'deploy web from local charm "web", with trust',
  'expose web:http to 10.0.0.0/8',
  'annotate web',
  'offer web:http as site',
  'grant bob consume access to offer site',
  'integrate web:db with db:db',
  'integrate probe:host with web:juju-info',
  'integrate web:logs with logs:logs',
  "add 1 unit of db on the bundle's machine 5, which is new",
  "add 1 unit of db on the bundle's machine for db/1, which is new",
  "add 1 unit of web on the bundle's machine for db/1",
  "add 1 unit of web on the bundle's machine 5",
  'add 1 unit of web',
  "annotate the bundle's machine 5",
];

let it;
let shop;
let deployed;
let expected;

beforeAll(async () => {
  it = await startDeploying();
  const { charms, plane } = it;
  charms.write('web', WEB);
  charms.write('db', { metadata: { provides: { db: 'kv' }, storage: { data: { type: 'filesystem' } } } });
  charms.write('probe', {
    metadata: { subordinate: true, requires: { host: { interface: 'juju-info', scope: 'container' } } },
  });
  it.file('body {}', 'theme.css');
  shop = it.file(SHOP, 'shop.yaml');
  await plane.addUser('bob');
  const ops = await plane.addModel({}, 'ops');
  await it.ok(
    'deploy',
    '-m',
    'ops',
    '-n',
    '0',
    charms.write('logs', { metadata: { provides: { logs: 'log' } } }),
  );
  await ops.call('addOffer', { application: 'logs', endpoints: ['logs'] });
  deployed = await plane.addModel();
  expect(await it.changes(deployed, shop, '--trust')).toEqual(STEPS);
  expected = await it.exported(deployed);
});
afterEach(() => {
  it.plane.faults.beforeRequest = undefined;
});
afterAll(() => it.stop());

const isWrite = (event) =>
  event.requestContext.http.method !== 'GET' &&
  event.rawPath.match(/^\/v1\/(models|offers)/) &&
  !event.rawPath.endsWith('/rehearsals');

/** Records each request that could change a model. */
function watchWrites() {
  const writes = [];
  it.plane.faults.beforeRequest = (event) => void (isWrite(event) && writes.push(event.rawPath));
  return writes;
}

test('the model gets all that the bundle says', async () => {
  const charm = (name) => expect.stringMatching(new RegExp(`^./model-files/${name}-[0-9a-f]{12}`));
  expect(expected.documents).toEqual([
    {
      saas: { logs: { url: 'admin/ops.logs' } },
      applications: {
        db: {
          charm: charm('db'),
          num_units: 2,
          to: ['0', '1'],
          expose: true,
          constraints: 'cores=2',
          storage: { data: '1,2048M' },
        },
        probe: { charm: charm('probe') },
        web: {
          charm: charm('web'),
          resources: { theme: charm('theme') },
          num_units: 3,
          to: ['1', '0', '2'],
          options: { port: 80, title: 'no', tls: true },
          annotations: { 'gui-x': '1.50' },
          trust: true,
        },
      },
      machines: {
        0: { constraints: 'mem=2048M', annotations: { rack: 'a' } },
        1: { constraints: 'cores=2' },
        2: {},
      },
      relations: [
        ['probe:host', 'web:juju-info'],
        ['web:db', 'db:db'],
        ['web:logs', 'logs:logs'],
      ],
    },
    {
      applications: {
        web: {
          'exposed-endpoints': { http: { 'expose-to-cidrs': ['10.0.0.0/8'] } },
          offers: { site: { endpoints: ['http'], acl: { admin: 'admin', bob: 'consume' } } },
        },
      },
    },
  ]);
});

test('a dry run and a second deploy write nothing', async () => {
  const empty = await it.plane.addModel();
  const writes = watchWrites();
  expect(await it.changes(empty, shop, '--trust', '--dry-run')).toEqual(STEPS);
  for (const path of [shop, expected.path]) {
    expect((await it.ok('deploy', '-m', deployed.name, path)).stdout).toBe('No changes to apply.\n');
    expect((await it.ok('diff-bundle', '-m', deployed.name, path, '--annotations')).stdout).toBe('{}\n');
  }
  expect(writes).toEqual([]);
});

test('an export deploys to an equal model', async () => {
  const copy = await it.plane.addModel();
  await it.changes(copy, expected.path, '--trust');
  expect((await it.exported(copy)).documents).toEqual(expected.documents);
});

test('a deploy that is interrupted after each step in turn still ends with the same model', async () => {
  const model = await it.plane.addModel();
  const made = [];
  for (let run = 0; run < STEPS.length; run++) {
    // Ctrl-C arrives while the run's first change is on its way. An upload is not yet a change.
    it.plane.faults.beforeRequest = (event) => {
      if (!isWrite(event) || event.rawPath.endsWith('/uploads')) return;
      it.plane.faults.beforeRequest = undefined;
      process.emit('SIGINT');
    };
    const { stdout, error } = await it.wisp('deploy', '-m', model.name, shop, '--trust');
    const left = STEPS.length - run;
    if (left > 1) expect(error).toContain(`interrupted\nIt stopped after 1 of ${left} changes.`);
    made.push(/^- (.*)$/m.exec(stdout)[1]);
  }
  const withoutMachine = (step) => step.replace(/(the bundle's )?machine (for )?\S+/, 'machine');
  expect(made.map(withoutMachine)).toEqual(STEPS.map(withoutMachine));
  expect((await it.exported(model)).documents).toEqual(expected.documents);
  expect(Object.keys((await model.status()).machines)).toEqual(['0', '1', '2']);
});

test('a refusal says which change it stopped at', async () => {
  const model = await it.plane.addModel();
  const body = JSON.stringify({ error: { code: 'refused', message: 'cannot integrate: not today' } });
  it.plane.faults.beforeRequest = ({ rawPath }) =>
    rawPath.endsWith('/relations') ? { statusCode: 409, body } : undefined;
  const path = it.file('applications: {web: {charm: ./web}, db: {charm: ./db}}\nrelations: [[db, web]]');
  expect((await it.wisp('deploy', '-m', model.name, path)).error).toBe(
    'ERROR cannot integrate web:db with db:db: not today\n' +
      'It stopped after 2 of 3 changes. Run the same command again to make the rest.',
  );
});

test('faults of the files, the charms and the model come together, before any change', async () => {
  const model = await it.plane.addModel();
  const bad = it.file(
    `applications:
  web:
    charm: ./web
    trust: true
    options: {port: eighty, colour: red}
    resources: {theme: ./gone.css, logo: ./theme.css}
    bindings: {admin: alpha}
  db: {charm: ./db, storage: {logs: 1G}, num_units: 1, to: [kvm:new]}
  db2x: {charm: ./db}
  probe: {charm: ./probe, num_units: 1, constraints: mem=1G}
  gone: {charm: ./gone}
saas:
  far: {url: admin/ops.none}
relations:
  - [web, db]
  - [db:db, web:db]
  - [web, db2x]
  - [web:logs, db]
  - [web, web]
  - [web, nobody]
  - [web, gone]
`,
    'bad.yaml',
  );
  const overlay = it.file(
    'applications:\n  db:\n    offers: {db: {endpoints: [x], acl: {eve: read}}}',
    'more.yaml',
  );
  const writes = watchWrites();
  const { error } = await it.wisp('deploy', '-m', model.name, bad, '--overlay', overlay);
  expect(error.split('\n')).toEqual(
    [
      'ERROR cannot deploy: the bundle has 19 errors',
      'bad.yaml, line 4: applications.web.trust: it asks for',
      'bad.yaml, line 5: applications.web.options.colour: unknown option "colour"',
      'bad.yaml, line 5: applications.web.options.port: option "port" expected int, got "eighty"',
      'bad.yaml, line 6: applications.web.resources.logo: ',
      'bad.yaml, line 6: applications.web.resources.theme: ',
      'bad.yaml, line 7: applications.web.bindings.admin: the charm has no endpoint "admin"',
      'bad.yaml, line 8: applications.db.to: "kvm:new" asks for a container',
      'bad.yaml, line 8: applications.db.storage.logs: the charm has no storage "logs"',
      'bad.yaml, line 10: applications.probe.num_units: the charm is a subordinate',
      'bad.yaml, line 10: applications.probe.constraints: the charm is a subordinate',
      'bad.yaml, line 11: applications.gone.charm: "gone" does not exist',
      'bad.yaml, line 13: saas.far: ',
      'bad.yaml, line 16: relations: relation "web:db db:db" is given twice',
      'bad.yaml, line 17: relations: web:db takes at most 1 relation',
      'bad.yaml, line 18: relations: no endpoints of "web" and "db" match',
      'bad.yaml, line 19: relations: "web" cannot be related to itself',
      'bad.yaml, line 20: relations: "nobody" is not an application or a SAAS of the bundle',
      'more.yaml, line 3: applications.db.offers.db.endpoints: application "db" has no endpoint "x"',
      'more.yaml, line 3: applications.db.offers.db.acl.eve: there is no user "eve"',
      'Nothing was changed.',
    ].map((line) => expect.stringContaining(line)),
  );
  expect(writes).toEqual([]);
});

test('deploying again changes only the difference, and removes nothing', async () => {
  const model = await it.plane.addModel();
  const directory = it.charms.write('site', WEB);
  const bundle = (body) => it.file(`applications:\n  site: {charm: ./site, ${body}}`);
  await it.changes(model, bundle('num_units: 1, options: {title: a, port: 1, tls: no}, expose: true'));
  const next = bundle(
    'num_units: 3, options: {title: b, port: }, constraints: mem=1G, trust: yes, resources: {theme: theme.css}',
  );
  expect(
    new YamlFile((await it.ok('diff-bundle', '-m', model.name, next)).stdout, 'diff').valueAt([]),
  ).toEqual({
    applications: {
      site: {
        num_units: { bundle: 3, model: 1 },
        expose: { bundle: false, model: true },
        options: {
          port: { bundle: null, model: 1 },
          title: { bundle: 'b', model: 'a' },
          tls: { bundle: null, model: false },
        },
        constraints: { bundle: 'mem=1024M', model: '' },
        trust: { bundle: true, model: false },
      },
    },
  });
  expect(await it.changes(model, next, '--trust')).toEqual([
    'attach resource theme to site',
    'configure site: title and port',
    'set the constraints of site to "mem=1024M"',
    'trust site',
    'add 2 units of site',
  ]);
  const { site } = (await it.exported(model)).documents[0].applications;
  expect(site).toMatchObject({ num_units: 3, expose: true, trust: true, constraints: 'mem=1024M' });
  expect(site.options).toEqual({ title: 'b', tls: false });

  writeFileSync(`${directory}/new-file`, '');
  expect(await it.changes(model, next)).toEqual(['refresh site to local charm "site"']);
  const fewer = await it.ok('deploy', '-m', model.name, bundle('num_units: 1'));
  expect(fewer.stdout).toBe('No changes to apply.\n');
  expect(fewer.stderr).toContain('line 2: applications.site.num_units: the model has 3 units');
  const other = await it.wisp('deploy', '-m', model.name, it.file('applications: {site: {charm: ./db}}'));
  expect(other.error).toContain('runs another charm, local charm "site"; --force switches it');
});

test('no flag of deploy is ignored, for a bundle or a charm', async () => {
  const deploy = (...words) => it.wisp('deploy', '-m', deployed.name, ...words);
  const web = `${it.charms.directory}/web`;
  const writes = watchWrites();
  expect((await deploy(shop, '-n', '2')).error).toContain('--num-units is not for a local bundle');
  expect((await deploy(shop, 'name')).error).toContain('a bundle takes no application name');
  expect((await deploy(web, '--overlay', shop)).error).toContain('--overlay is not for a charm');
  expect((await deploy(web, 'more', '--dry-run')).stdout).toBe(
    'Would deploy "more" from local charm "web".\n',
  );
  expect(writes).toEqual([]);
});

test('an exported value that looks like an include reads no other file', async () => {
  const [model, copy] = [await it.plane.addModel(), await it.plane.addModel()];
  const title = `include-file://${shop}`;
  await it.ok('deploy', '-m', model.name, '-n', '0', `${it.charms.directory}/web`);
  await model.call('setConfig', { application: 'web', set: { title } });
  await model.call('addMachines');
  const { stdout, stderr } = await it.ok('export-bundle', '-m', model.name);
  expect(stderr).toContain('machine 0 has no units');
  await it.changes(copy, it.file(stdout));
  expect((await copy.call('getConfig', { application: 'web' })).settings.title.value).toBe(title);
});

test('annotations go with their owner', async () => {
  const model = await it.plane.addModel();
  await it.changes(model, it.file('applications: {web: {charm: ./web, annotations: {a: b, c: d}}}'));
  await model.call('addMachines');
  await model.call('annotate', { kind: 'machine', id: '0', values: { rack: 'a' } });
  await model.call('annotate', { kind: 'application', id: 'web', values: { a: '' } });
  expect((await model.call('listAnnotations')).items.map(({ values }) => values)).toEqual([
    { rack: 'a' },
    { c: 'd' },
  ]);
  await expect(model.call('annotate', { kind: 'machine', id: 'web', values: {} })).rejects.toThrow(
    'not found',
  );
  await model.remove('application', 'web');
  await model.remove('machine', '0');
  await expect.poll(async () => (await model.call('listAnnotations')).items, { timeout: 30_000 }).toEqual([]);
});

test('a subordinate on Kubernetes is refused with its line, before anything changes', async () => {
  const { plane } = it;
  plane.context.clouds.kubernetes = () => plane.cloud;
  const credential = { name: 'k8s', authType: 'oauth2', attributes: { Token: 'token' } };
  await plane.client.call('addCloud', {
    name: 'k8s',
    type: 'kubernetes',
    endpoint: 'https://127.0.0.1:9',
    credential,
  });
  const model = await plane.addModel({}, undefined, { cloud: 'k8s' });
  const bundle = it.file(
    'bundle: kubernetes\napplications:\n  db: {charm: ./db}\n  probe: {charm: ./probe}\n',
  );
  const { error } = await it.wisp('deploy', '-m', model.name, bundle);
  expect(error).toContain('line 4: applications.probe: a Kubernetes model has no subordinates');
  expect((await model.status()).applications).toEqual({});
});

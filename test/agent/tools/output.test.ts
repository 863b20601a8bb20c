import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { HookContext } from '../../../agent/context/context.ts';
import { TaskRun } from '../../../agent/task/task-run.ts';
import { callTool, TOOLS } from '../../../agent/tools/index.ts';
import { RETIRED_TOOLS } from '../../../agent/tools/retired.ts';
import { decodeBytes, encodeBytes } from '../../../shared/contract/text/bytes.ts';
import { anyText, forAll, forAllAsync } from '../../support/properties.ts';

const ID = '9m4e2mr0ui3e8a215n4g';
const base64 = (text) => encodeBytes(text).toString('base64');
const db = (id) => ({
  id,
  endpoint: 'db',
  peer: false,
  remoteApplication: 'store',
  modelUuid: 'far',
  members: ['store/9', 'store/10'],
  bags: { 'app/0': {}, 'store/9': { url: 'a?b&c', note: 'a: b', lines: 'a\nb\n' } },
});
const active = { status: 'active', message: 'up' };
const CONTENT = { word: 'pass"word', pin: '1234', pem: 'a\nb\n', raw: '\udcff\udcfe' };

/** An action on the leader, under a controller that has one of everything. */
function begin(content = CONTENT) {
  const asked = [];
  const replies = {
    applicationStatus: { ...active, units: { 'app/0': active } },
    cloudSpec: { type: 'ec2', name: 'aws', credential: { authType: 'key', attributes: { b: '2', a: 'x' } } },
    goalState: { units: { 'app/0': { status: 'active', since: '2030-01-02T03:04:05.678Z' } }, relations: {} },
    neighbourPorts: { units: {} },
    readCharmState: { state: { a: '1', empty: '' } },
    readLeaderSettings: { settings: {} },
    readSecretIndex: { owned: [{ id: ID, owner: 'unit' }], tracked: [] },
    readSecret: {
      revision: 1,
      content: Object.fromEntries(Object.entries(content).map(([key, value]) => [key, base64(value)])),
    },
  };
  const machine = {
    config: {},
    controller: {
      async call(route, input) {
        asked.push(input);
        return replies[route] ?? {};
      },
    },
    poller: { leads: async () => true },
    directory: '/nowhere',
  };
  const hook = {
    name: '',
    model: { uuid: 'near' },
    address: '127.0.0.1',
    publicAddress: '127.0.0.1',
    unsetOptions: [],
    logLevel: 'TRACE',
    leader: true,
    config: { text: 'a b', empty: '', big: 1767068416123456789n, ratio: 1.5, off: false },
    status: active,
    relations: [db(9), db(10)],
    endpoints: ['db'],
    ports: [{ protocol: 'tcp', from: 80, to: 80, endpoints: [] }],
    storage: [{ id: 'data/0', kind: 'filesystem', location: '/srv' }],
    storageNames: ['data'],
  };
  const parameters = { list: ['a', { z: 1, b: [2] }], offset: -(2n ** 63n) };
  const task = new TaskRun(machine, { task: 1 }, { id: 1, action: 'seek', parameters });
  const context = new HookContext(machine, { unit: 'app/0' }, hook, new AbortController().signal, task);
  const tool = async (...words) => {
    const [name, ...args] = words.length > 1 ? words : words[0].split(' ');
    return (await callTool(context, { name, args })).text;
  };
  return { tool, task, context, asked };
}

const GOAL = 'units:\n  app/0:\n    status: active\n    since: "2030-01-02 03:04:05Z"\nrelations: {}\n';
const CREDENTIAL =
  'type: ec2\nname: aws\nregion: ""\nendpoint: ""\nidentityendpoint: ""\nstorageendpoint: ""\n' +
  'credential:\n  authtype: key\n  attributes:\n    a: x\n    b: "2"\n  redacted: []\n' +
  'cacertificates: []\nskiptlsverify: false\niscontrollercloud: false\n';

/** The call, and what it prints: with no format, as JSON and, where that is not the first, as YAML. */
const PRINTING = [
  ['action-get offset', '-9223372036854775808\n', '-9223372036854775808\n'],
  ['action-get list', '- a\n- b:\n  - 2\n  z: 1\n', '["a",{"b":[2],"z":1}]\n'],
  ['function-get list.missing', '', 'null\n'],
  ['config-get text', 'a b\n', '"a b"\n'],
  ['config-get empty', '', '""\n', '""\n'],
  ['config-get missing', '', 'null\n'],
  ['config-get off', 'False\n', 'false\n', 'false\n'],
  [
    'config-get',
    'big: 1767068416123456789\nempty: ""\n"off": false\nratio: 1.5\ntext: a b\n',
    '{"big":1767068416123456789,"empty":"","off":false,"ratio":1.5,"text":"a b"}\n',
  ],
  [
    'credential-get',
    CREDENTIAL,
    '{"type":"ec2","name":"aws","credential":{"auth-type":"key","attrs":{"a":"x","b":"2"}}}\n',
  ],
  [
    'goal-state',
    GOAL,
    '{"units":{"app/0":{"status":"active","since":"2030-01-02 03:04:05Z"}},"relations":{}}\n',
  ],
  ['is-leader', 'True\n', 'true\n', 'true\n'],
  ['leader-get', '{}\n', '{}\n'],
  ['leader-get missing', '', 'null\n'],
  ['network-get db --bind-address', '127.0.0.1\n', '"127.0.0.1"\n'],
  ['network-get db --egress-subnets', '127.0.0.1/32\n', '["127.0.0.1/32"]\n', '- 127.0.0.1/32\n'],
  ['opened-ports', '80/tcp\n', '["80/tcp"]\n', '- 80/tcp\n'],
  [
    'relation-get -r 9 - store/9',
    "lines: |\n  a\n  b\nnote: 'a: b'\nurl: a?b&c\n",
    '{"lines":"a\\nb\\n","note":"a: b","url":"a?b\\u0026c"}\n',
  ],
  ['relation-get -r 9 lines store/9', 'a\nb\n\n', '"a\\nb\\n"\n', '|\n  a\n  b\n'],
  ['relation-get -r 9 - app/0', '{}\n', '{}\n'],
  ['relation-ids db', 'db:10\ndb:9\n', '["db:10","db:9"]\n', '- db:10\n- db:9\n'],
  ['relation-ids other', '', '[]\n', '[]\n'],
  ['relation-list -r 9', 'store/10\nstore/9\n', '["store/10","store/9"]\n', '- store/10\n- store/9\n'],
  ['relation-list -r 9 --app', 'store\n', '"store"\n'],
  ['relation-model-get -r 9', 'uuid: far\n', '{"uuid":"far"}\n'],
  [
    `secret-get ${ID}`,
    'pem: |\n  a\n  b\npin: "1234"\nraw: !!binary //4=\nword: pass"word\n',
    '{"pem":"a\\nb\\n","pin":"1234","raw#base64":"//4=","word":"pass\\"word"}\n',
  ],
  [`secret-get ${ID} word`, 'pass"word\n', '"pass\\"word"\n'],
  [`secret-get ${ID} pin`, '"1234"\n', '"1234"\n'],
  [`secret-get ${ID} raw#base64`, '//4=\n', '"//4="\n'],
  [
    `secret-get ${ID} raw`,
    '!!binary //4=\n',
    'ERROR the value of "raw" is not UTF-8 text, so JSON cannot hold it; ask for raw#base64\n',
  ],
  ['secret-ids', `${ID}\n`, `["${ID}"]\n`, `- ${ID}\n`],
  [
    `secret-info-get ${ID}`,
    `${ID}:\n  revision: 1\n  label: ""\n  owner: unit\n  rotation: never\n`,
    `{"${ID}":{"revision":1,"label":"","owner":"unit","rotation":"never"}}\n`,
  ],
  ['state-get', 'a: "1"\nempty: ""\n', '{"a":"1","empty":""}\n'],
  ['state-get a', '1\n', '"1"\n', '"1"\n'],
  ['state-get missing', '', '""\n', '""\n'],
  ['status-get', 'active\n', '{"status":"active"}\n', 'status: active\n'],
  [
    'status-get --include-data',
    'message: up\nstatus: active\nstatus-data: {}\n',
    '{"message":"up","status":"active","status-data":{}}\n',
  ],
  [
    'status-get --application',
    'active\n',
    '{"application-status":{"status":"active","units":{"app/0":{"status":"active"}}}}\n',
    'application-status:\n  status: active\n  units:\n    app/0:\n      status: active\n',
  ],
  [
    'storage-get -s data/0',
    'kind: filesystem\nlocation: /srv\n',
    '{"kind":"filesystem","location":"/srv"}\n',
  ],
  ['storage-list', 'data/0\n', '["data/0"]\n', '- data/0\n'],
  ['unit-get public-address', '127.0.0.1\n', '"127.0.0.1"\n'],
];

const SILENT = [
  ...['action', 'function'].flatMap((kind) => [`${kind}-fail no`, `${kind}-log hi`, `${kind}-set a=b`]),
  'application-version-set 1',
  'close-port 80',
  'open-port 81',
  'leader-set a=b',
  'relation-set -r 9 a=b',
  `secret-grant ${ID} -r 9`,
  `secret-remove ${ID}`,
  `secret-revoke ${ID} -r 9`,
  `secret-set ${ID} key=value`,
  'state-delete a',
  'state-set a=b',
  'status-set blocked why',
  'storage-add data',
];

describe('the exact bytes', () => {
  test.each(PRINTING)('of %s', async (command, plain, json, yaml = plain) => {
    const { tool } = begin();
    const printed = ['', ' --format=json', ' --format=yaml'].map((format) => tool(command + format));
    expect(await Promise.all(printed)).toEqual([plain, json, yaml]);
  });

  test.each(SILENT)('of %s are none', async (command) => {
    expect(await begin().tool(`${command} --format=json`)).toBe('');
  });

  test("of secret-add are one line, and secret-get's smart format is the value's own", async () => {
    const { tool } = begin();
    expect(await tool('secret-add key=value')).toMatch(/^secret:\/\/near\/\w{20}\n$/);
    expect(await tool(`secret-get ${ID} pin --format=smart`)).toBe('1234\n');
  });

  test('are pinned for every tool', () => {
    const pinned = [...PRINTING.map(([command]) => command), ...SILENT].map((each) => each.split(' ')[0]);
    const rest = Object.keys(TOOLS).filter((name) => !pinned.includes(name) && !RETIRED_TOOLS[name]);
    // These need a real agent: see tools.test.ts, reboot.test.ts and charm.test.ts.
    expect(rest).toEqual(['juju-log', 'juju-reboot', 'resource-get', 'secret-add']);
  });
});

describe('a secret that was read', () => {
  const FORMS = ['', 'key', 'key#base64'].flatMap((key) =>
    ['smart', 'json', 'yaml'].map((format) => [ID, key, `--format=${format}`]),
  );

  test('is masked in each form that secret-get prints, whatever it holds', async () => {
    const noise = fc.oneof(
      anyText.filter((text) => text.isWellFormed() && text.length < 50),
      fc.constantFrom('"', "'", '\\', '\n', '\r\n', '\n  ', ': ', ' #', '<', '\t', '\u0085', '\udcff'),
    );
    await forAllAsync(fc.array(noise, { minLength: 3, maxLength: 6 }), async (parts) => {
      const value = parts.join('QZQZ');
      const { tool, context } = begin({ key: value });
      for (const args of FORMS) {
        const lines = (await tool('secret-get', ...args)).split(/\r?\n/);
        const shown = lines.map((line) => context.mask.apply(line, 4000)).join('\n');
        expect(shown).not.toContain('QZQZ');
        expect(shown).not.toContain(base64(value).slice(0, 8));
      }
    });
  });

  test.each([
    [
      'a short value, beside its key',
      'admin',
      '{"key":"admin"} key: admin, admin',
      '{[secret]} [secret], admin',
    ],
    ['a value that a shell has split', 'one\ntwo  three', 'got one two three', 'got [secret]'],
    ['a value that was cut short', 'ab'.repeat(200), `${'ab'.repeat(40)}...`, '[secret]...'],
  ])('is masked as %s', async (_, key, text, masked) => {
    const { tool, context } = begin({ key });
    await tool(`secret-get ${ID}`);
    expect(context.mask.apply(text, 4000)).toBe(masked);
  });

  test("is masked in an action's log and failure, and is kept in what a successful one gives", async () => {
    const { tool, task, asked } = begin();
    task.stdout.add(Buffer.from(await tool(`secret-get ${ID} word`)));
    await tool('action-log pass"word');
    await tool('action-set password=pass"word');
    expect(asked.at(-1).message).toBe('[secret]');
    const results = { password: 'pass"word' };
    expect(task.report({ outcome: 'succeeded' }).output).toMatchObject({ stdout: 'pass"word\n', results });
    await tool('action-fail pass"word');
    expect(task.report({ outcome: 'succeeded' })).toMatchObject({
      failure: '[secret]',
      output: { stdout: '[secret]\n', results },
    });
  });
});

test('any bytes are carried through text unchanged', () => {
  const piece = fc.oneof(
    fc.uint8Array({ maxLength: 4 }),
    anyText.map((text) => Buffer.from(text)),
  );
  forAll(fc.array(piece), (pieces) => {
    const bytes = Buffer.concat(pieces);
    expect(encodeBytes(decodeBytes(bytes)).equals(bytes)).toBe(true);
  });
});

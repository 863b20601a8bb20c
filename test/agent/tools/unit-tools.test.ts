import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { findBinding } from '../../../agent/tools/binding.ts';
import { LIMITS } from '../../../shared/contract/limits.ts';
import { refusal, ScriptedMachine } from '../scripted-machine.ts';

const tcp = (from, to = from, endpoints = []) => ({ protocol: 'tcp', from, to, endpoints });
const hook = {
  name: 'config-changed',
  endpoints: ['db', 'web', 'juju-info'],
  relations: [
    {
      id: 4,
      endpoint: 'db',
      peer: false,
      remoteApplication: 'store',
      modelUuid: 'model-of-4',
      members: [],
      bags: {},
    },
  ],
  ports: [tcp(80)],
  status: { status: 'active', message: 'up' },
};
const asLeader = { ...hook, leader: true };
const goal = { status: 'active', since: '2030-01-02T03:04:05.678Z' };

let machine;
beforeAll(async () => {
  machine = await ScriptedMachine.start();
  machine.units.get('app/0').leader = true;
});
beforeEach(() => {
  machine.requests = [];
  machine.overrides = {
    neighbourPorts: () => ({ body: { units: { 'other/1': [tcp(9000, 9010)] } } }),
    readCharmState: () => ({ body: { state: { a: '1', b: 'two\nlines' } } }),
    readLeaderSettings: () => ({ body: { settings: { a: '1' } } }),
    setLeaderSettings: ({ changes }) => ({ body: { settings: changes } }),
    goalState: () => ({ body: { units: { 'app/0': goal }, relations: { db: { store: goal } } } }),
  };
});
afterAll(() => machine.stop());

test.each([
  ['opened-ports; opened-ports --format=json --endpoints', '80/tcp\n["80/tcp (*)"]\n'],
  [
    'open-port 53/UDP; open-port icmp; open-port 8-9; open-port 9000/udp; opened-ports',
    'icmp\n8-9/tcp\n80/tcp\n53/udp\n9000/udp\n',
  ],
  [
    'open-port --endpoints web 22/tcp; open-port 22 --endpoints=db,web; opened-ports --endpoints',
    '22/tcp (db,web)\n80/tcp (*)\n',
  ],
  ['open-port --endpoints db 80; opened-ports --endpoints', '80/tcp (*)\n'],
  ['close-port --endpoints db 80; opened-ports --endpoints', '80/tcp (juju-info,web)\n'],
  ['close-port 81; close-port 80/tcp; opened-ports --format=json', '[]\n'],
  ['state-get a; state-get missing; state-get --format=json missing', '1\n""\n'],
  ['state-get - --format=json', '{"a":"1","b":"two\\nlines"}\n'],
  ['state-set c=3 a=; state-delete b; state-delete missing; state-get', 'a: ""\nc: "3"\n'],
  ['printf "c: |\\n  x: 1\\n" | state-set --file -; state-get c --format=json', '"x: 1\\n"\n'],
  ['echo \'{"c": "3"}\' | state-set --file -; state-get --strict c', '3\n'],
  ['leader-get a; leader-get missing; leader-get --format=json missing', '1\nnull\n'],
  ['leader-get; leader-get --format=json -', 'a: "1"\n{"a":"1"}\n'],
  [
    'relation-model-get -r db:4; relation-model-get --format=json -r 4',
    'uuid: model-of-4\n{"uuid":"model-of-4"}\n',
  ],
  [
    'goal-state --format=json',
    '{"units":{"app/0":{"status":"active","since":"2030-01-02 03:04:05Z"}},' +
      '"relations":{"db":{"store":{"status":"active","since":"2030-01-02 03:04:05Z"}}}}\n',
  ],
  ['goal-state | head -3', 'units:\n  app/0:\n    status: active\n'],
  ['network-get db --bind-address; network-get --primary-address web', '127.0.0.1\n127.0.0.1\n'],
  ['network-get -r 4 db --ingress-address; network-get db --egress-subnets', '127.0.0.1\n127.0.0.1/32\n'],
  [
    'network-get db --ingress-address --egress-subnets --format=json',
    '{"egress-subnets":["127.0.0.1/32"],"ingress-address":"127.0.0.1"}\n',
  ],
  [
    'network-get --format=json -r db:4 db',
    '{"bind-addresses":[{"mac-address":"00:00:00:00:00:00","interface-name":"lo","addresses":' +
      '[{"hostname":"","value":"127.0.0.1","cidr":"127.0.0.0/8"}]}],' +
      '"egress-subnets":["127.0.0.1/32"],"ingress-addresses":["127.0.0.1"]}\n',
  ],
])('%s prints what Juju prints', async (script, expected) => {
  expect(await machine.output(script, hook)).toBe(expected);
});

test.each([
  ['open-port', 2, 'no port or range specified'],
  ['open-port http', 2, 'invalid port "http"'],
  ['open-port 0', 2, 'must be between 1 and 65535'],
  ['close-port 1-65536', 2, 'must be between 1 and 65535'],
  ['open-port 9-8', 2, 'invalid port range'],
  ['open-port 80/sctp', 2, 'invalid protocol "sctp"'],
  ['open-port 80/icmp', 2, "doesn't support any ports"],
  ['open-port --endpoints db,no 81', 1, 'endpoint "no" for application "app" not found'],
  [
    'open-port 79-81',
    1,
    'cannot open 79-81/tcp (unit "app/0"): port range conflicts with 80/tcp (unit "app/0")',
  ],
  ['close-port 9005', 1, 'conflicts with 9000-9010/tcp (unit "other/1")'],
  ['state-get --strict missing', 1, '"missing" not found'],
  ['state-set novalue', 2, 'expected "key=value"'],
  [
    `{ printf 'a: '; head -c ${LIMITS.charmStateBytes} /dev/zero | tr '\\0' x; } | state-set --file -`,
    1,
    'over the limit',
  ],
  ['leader-get a=b', 2, 'invalid key'],
  ['leader-set a=b', 1, 'cannot write leadership settings: not the leader'],
  ['relation-model-get', 2, 'no relation id specified'],
  ['relation-model-get -r 9', 2, 'relation not found'],
  ['network-get', 2, 'no binding name specified'],
  ['network-get -r 9 db', 2, 'relation not found'],
  ['network-get other', 1, 'no network config found for binding "other"'],
  ['network-get db --primary-address --bind-address', 1, 'must be the only flag'],
  ['juju-reboot', 1, 'not supported on this machine'],
  ['juju-reboot --now', 1, 'not supported on this machine'],
  ['pod-spec-set --file a --k8s-resources b', 1, 'pod-spec-set is not supported'],
  ['add-metric --labels a=b users=1', 1, 'does not collect charm metrics'],
  ['payload-register docker web 1', 1, 'does not track payloads'],
])('%s fails and says why', async (script, exitCode, message) => {
  expect(await machine.run(script, hook)).toEqual({
    outcome: 'failed',
    exitCode,
    output: [expect.stringContaining(message)],
  });
});

test('a credential that a hook prints is kept out of its log', async () => {
  const credential = { authType: 'oauth2', attributes: { Token: 'a-long-token' } };
  machine.overrides.cloudSpec = () => ({
    body: { name: 'k', type: 'kubernetes', caCertificate: 'PEM', credential },
  });
  expect((await machine.run('credential-get; exit 1', hook)).output).toContain('    Token: [secret]');
});

test('ports and state are sent with the result, and state is fetched once', async () => {
  const script = 'open-port 443; for key in c d e; do state-set $key=1 & done; wait; state-delete b';
  expect((await machine.run(script, hook)).writes).toEqual({
    bags: [],
    ports: [tcp(80), tcp(443)],
    state: { a: '1', c: '1', d: '1', e: '1' },
  });
  expect(machine.inputs('readCharmState')).toHaveLength(1);
});

test('a hook that only repeats what is so costs no request and writes nothing', async () => {
  const script = `status-set active up; status-set --application blocked why; open-port 80; opened-ports
    is-leader; config-get; network-get db; juju-log --debug routine`.replace(/\n/, ';');
  const snapshot = {
    ...asLeader,
    applicationStatus: { status: 'blocked', message: 'why' },
    logLevel: 'INFO',
  };
  expect(await machine.run(`{ ${script}; } >/dev/null`, snapshot)).toEqual({
    outcome: 'succeeded',
    writes: { bags: [] },
  });
  const routes = machine.requests.map(({ route }) => route);
  expect(routes.filter((route) => !['poll', 'beginHook', 'finishHook'].includes(route))).toEqual([]);
});

test('a status that is changed and changed back is sent both times', async () => {
  await machine.run('status-set maintenance; status-set active up', hook);
  expect(machine.inputs('setStatus').map(({ status }) => status)).toEqual(['maintenance', 'active']);
});

test('leader-set takes effect at once and is read back, and a refusal is passed on', async () => {
  expect(await machine.output('leader-get a; leader-set a=2=3 b=; leader-get a', asLeader)).toBe('1\n2=3\n');
  expect(machine.inputs('setLeaderSettings')).toMatchObject([{ changes: { a: '2=3', b: '' } }]);
  machine.overrides.setLeaderSettings = () => refusal(403, 'forbidden', 'this unit is not the leader');
  expect((await machine.run('leader-set a=1', asLeader)).output).toEqual([
    expect.stringContaining('not the leader'),
  ]);
});

describe('network-get', () => {
  test('also gives the older keys in YAML', async () => {
    expect(parse(await machine.output('network-get db --format yaml', hook))['bind-addresses']).toMatchObject(
      [{ interfacename: 'lo', macaddress: '00:00:00:00:00:00', addresses: [{ address: '127.0.0.1' }] }],
    );
  });

  const devices = {
    lo: [{ address: '127.0.0.1', family: 'IPv4', internal: true }],
    eth0: [
      {
        address: 'fd00:0:0:12ab::5',
        netmask: 'ffff:ffff:ffff:ff00::',
        family: 'IPv6',
        cidr: 'fd00:0:0:12ab::5/56',
      },
      { address: '10.1.47.9', netmask: '255.255.240.0', family: 'IPv4', cidr: '10.1.47.9/20' },
    ],
  };
  test.each([
    ['10.1.47.9', '10.1.47.9', '10.1.32.0/20'],
    ['fd00:0:0:12ab::5', 'fd00:0:0:12ab::5', 'fd00:0:0:1200::/56'],
    ['203.0.113.7', '10.1.47.9', '10.1.32.0/20'],
  ])('a machine that is reached at %s binds to %s in %s', async (ingress, address, cidr) => {
    expect(await findBinding(ingress, devices)).toMatchObject({ ingress, address, cidr, device: 'eth0' });
  });
});

import { expect, it } from 'vitest';
import { UsageError } from '../../../cli/errors.ts';
import { filterStatus } from '../../../cli/views/status-filter.ts';
import { parseSelectors } from '../../../cli/views/status-selectors.ts';
import { membersOf, takeInventory } from '../../../shared/contract/health/inventory.ts';
import { application, leftover, machine, statusOf, storage, unit } from '../../support/status-document.ts';

const at = (...addresses) => ({ 'ip-addresses': addresses });
const status = statusOf({
  applications: {
    db: application('error', {
      'db/0': unit('error', 'idle', { machine: '0', 'open-ports': ['5432/tcp'] }),
      'db/1': unit('active', 'executing', {
        machine: '1',
        leader: true,
        subordinates: { 'log/0': unit('blocked') },
      }),
    }),
    log: application('blocked'),
    web: application(
      'unknown',
      { 'web/0': unit('unknown', 'lost', { machine: '2', 'open-ports': ['1-100/udp', 'icmp'] }) },
      { exposed: true },
    ),
    spare: application('waiting'),
  },
  machines: {
    0: machine('started', 'running', at('10.0.0.5')),
    1: machine('started', 'running', at('10.0.1.5', '2001:db8::5')),
    2: machine('down', 'running', { hostname: 'Web.example' }),
    3: machine('pending', 'provisioning error'),
  },
  'application-endpoints': { far: { 'application-status': { current: 'terminated' } } },
  relations: [{ id: 7, provider: 'other:a', requirer: 'remote-1:b', status: 'suspended' }],
  storage: { storage: { 'old_data/0': storage('detached', 'dying') } },
  leftovers: { '1f': leftover('deleting') },
});

function select(text, from = status) {
  const selection = filterStatus(from, parseSelectors(Array.isArray(text) ? text : text.split(' ')));
  const shown = membersOf(takeInventory(selection.status)).map(({ id }) => id);
  return selection.nothingMatches ? ['nothing', ...shown].join(' ') : shown.join(' ');
}

const [DB0, DB1, WEB] = ['db 0 db/0', 'db log 1 db/1 log/0', 'web 2 web/0'];

it.each([
  ['db/0', DB0],
  ['DB', 'db log 0 1 db/0 db/1 log/0'],
  ['w*', WEB],
  ['*/1', DB1],
  ['db/leader', DB1],
  ['*/leader', DB1],
  ['web/leader', 'nothing'],
  ['*er', 'nothing'],
  ['log', DB1],
  ['1', DB1],
  ['0/lxd/1', 'nothing'],
  ['error', 'db web 0 2 3 db/0 web/0'],
  ['blocked', DB1],
  ['executing', DB1],
  ['lost', WEB],
  ['down', WEB],
  ['waiting', 'spare'],
  ['pending', '3'],
  ['provisioning error', '3'],
  ['terminated', 'far'],
  ['suspended', '7'],
  ['dying', 'old_data/0'],
  ['maintenance', 'nothing'],
  ['exposed', WEB],
  ['not exposed', 'db log spare 0 1 db/0 db/1 log/0'],
  [['not exposed'], 'db log spare 0 1 db/0 db/1 log/0'],
  ['5432/tcp', DB0],
  ['5000-6000/TCP', DB0],
  ['5432', DB0],
  ['5432/udp', 'nothing'],
  ['543/tcp', 'nothing'],
  ['53/udp', WEB],
  ['icmp', WEB],
  ['10.0.0.5', DB0],
  ['10.0.1.0/24', DB1],
  ['10.0.2.0/24', 'nothing'],
  ['2001:DB8:0::5', DB1],
  ['::/0', DB1],
  ['web.example', WEB],
  ['old_data', 'old_data/0'],
  ['old_data/0', 'old_data/0'],
  ['1f', '1f'],
  ['db/0 3 far', 'db far 0 3 db/0'],
  ['constructor', 'nothing'],
])('%j selects %s', (text, expected) => {
  expect(select(text)).toBe(expected);
});

it('does not say that nothing matches when the model or its controller does', () => {
  const troubled = statusOf({
    controller: { timestamp: status.controller.timestamp, troubles: ['the disk is full'] },
  });
  const dying = statusOf({ model: { 'model-status': { current: 'destroying', life: 'dying' } } });
  expect([select('error', troubled), select('dying', dying), select('error', dying)]).toEqual([
    '',
    '',
    'nothing',
  ]);
});

it.each([
  ['', 'is not a selector'],
  ['db?', 'is not a selector'],
  ['a b', 'is not a selector'],
  ['10.0.*', 'is not a selector'],
  ['70000/tcp', 'is not a port'],
  ['90-80/tcp', 'is not a port'],
  ['10.0.0', 'is not an address'],
  ['10.0.0.0/33', 'is not an address'],
  ['10.0.0.0/', 'is not an address'],
])('%j is refused', (text, cause) => {
  expect(() => parseSelectors([text])).toThrow(UsageError);
  expect(() => parseSelectors([text])).toThrow(cause);
});

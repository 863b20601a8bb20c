import { expect, it } from 'vitest';
import { treeLines } from '../../../cli/views/blockers.ts';
import { releasedLines } from '../../../cli/views/removal.ts';
import { statusLines } from '../../../cli/views/status.ts';
import { filterStatus } from '../../../cli/views/status-filter.ts';
import { parseSelectors } from '../../../cli/views/status-selectors.ts';

const NOW = '2030-01-01T00:10:00.000Z';
const linesOf = (shown, given) => statusLines(filterStatus(shown, []), given);
const view = { controller: 'dev', prefix: '', relations: false, storage: false, filtered: false };
const lost = {
  entity: { kind: 'unit', id: 'db/0' },
  reason: 'agent-lost',
  message: 'its agent is lost',
  since: '2030-01-01T00:05:00.000Z',
  'last-heard': '2030-01-01T00:04:00.000Z',
  commands: ['wisp remove-unit -m web db/0 --force'],
};

function status(parts = {}, current = 'available') {
  const model = { name: 'web', cloud: 'local', version: '3.6.0', 'model-status': { current } };
  return {
    model,
    machines: {},
    applications: {},
    relations: [],
    blockers: [],
    controller: { timestamp: NOW },
    ...parts,
  };
}

const unit = (more = {}, life = undefined) => ({
  'workload-status': { current: 'active' },
  'juju-status': { current: 'idle', life },
  ...more,
});
const application = (units, life = undefined) => ({
  'charm-name': 'c',
  'charm-rev': 0,
  'application-status': { current: 'active' },
  life,
  units,
});
const machine = {
  'juju-status': { current: 'started' },
  'machine-status': { current: 'running' },
  'instance-id': 'i',
};
const populated = status({
  applications: {
    db: application({
      'db/10': unit({ machine: '1' }),
      'db/2': unit({ machine: '0', subordinates: { 'log/0': unit({ leader: true }, 'dying') } }),
    }),
    log: application(undefined, 'dying'),
  },
  machines: { 0: machine, 1: machine },
});

it('calls a model empty only when nothing blocks and it is not being destroyed', () => {
  expect(linesOf(status(), view).at(-1)).toBe('Model "web" is empty.');
  expect(linesOf(status({}, 'destroying'), view).at(-1)).toBe('Model "web" is being destroyed.');
  expect(linesOf(status({ blockers: [lost] }), view).slice(3)).toEqual([
    'Blockers',
    '  unit db/0: its agent is lost [agent-lost] (5m ago)',
    '    try: wisp remove-unit -m web db/0 --force',
    'See "wisp why" for the details.',
  ]);
});

it('shows subordinates under their principals, and marks what is dying', () => {
  expect(linesOf(populated, view).slice(3, 11)).toEqual([
    'App  Version  Status          Scale  Charm  Channel  Rev  Exposed  Message',
    'db            active          2      c               0    no',
    'log           active (dying)  1      c               0    no',
    '',
    'Unit      Workload  Agent         Machine  Public address  Ports  Message',
    'db/2      active    idle          0',
    '  log/0*  active    idle (dying)',
    'db/10     active    idle          1',
  ]);
});

it("keeps a subordinate's principal and machine when filtering by it", () => {
  const { applications, machines } = filterStatus(populated, parseSelectors(['log'])).status;
  expect(Object.keys(applications.db.units)).toEqual(['db/2']);
  expect(Object.keys(machines)).toEqual(['0']);
});

it('draws a blocker tree with its details and what was left out', () => {
  const root = {
    entity: { kind: 'application', id: 'db' },
    reason: 'waiting',
    message: 'waiting',
    since: NOW,
    commands: [],
  };
  expect(treeLines({ ...root, causes: [{ ...lost, causes: [] }], omitted: 2 }, Date.parse(NOW))).toEqual([
    'application db: waiting [waiting]',
    '├─ unit db/0: its agent is lost [agent-lost]',
    '│    since: 2030-01-01 00:05:00Z (5m ago)',
    '│    last heard: 2030-01-01 00:04:00Z (6m ago)',
    '│    to get past it:',
    '│      wisp remove-unit -m web db/0 --force',
    '└─ ... and 2 more',
  ]);
});

it('does not call storage released while a leftover may be its unconfirmed release', () => {
  const released = [{ storage: 'data/0', location: 'vol-1' }];
  expect([0, 1].flatMap((leftoverCount) => releasedLines({ released, leftoverCount }))).toEqual([
    'Storage data/0 is released; its data is in vol-1',
    'Storage data/0 is kept; its data is in vol-1',
  ]);
});

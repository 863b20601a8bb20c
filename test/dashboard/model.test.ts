// What the page makes of a status, in cases that its tests in a browser do not meet.

import { expect, test } from 'vitest';
import { fingerprint, pauseForModel } from '../../dashboard/data/pace.ts';
import { FULL, layOut } from '../../dashboard/graph/layout.ts';
import { keyOf, shapeOf } from '../../dashboard/graph/shape.ts';
import { takeInventory } from '../../shared/status/inventory.ts';
import { modelHealth, problemsOf } from '../../shared/status/model-health.ts';

const unit = (workload, agent = 'idle', more = {}) => ({
  'workload-status': { current: workload },
  'juju-status': { current: agent },
  ...more,
});
const application = (current, units = undefined) => ({ 'application-status': { current }, units });
const machine = (agent, instance = 'running') => ({
  'juju-status': { current: agent },
  'machine-status': { current: instance },
});
let relations = 0;
const relation = (requirer, provider, more = {}) => ({
  id: relations++,
  requirer: `${requirer}:a`,
  provider: `${provider}:b`,
  interface: 'sql',
  type: 'regular',
  life: 'alive',
  ...more,
});
const inventory = (parts) =>
  takeInventory({
    model: { 'model-status': { current: 'available' } },
    machines: {},
    applications: {},
    relations: [],
    blockers: [],
    controller: { timestamp: '2030-01-01T00:00:00.000Z' },
    ...parts,
  });
const named = (members) => members.map(({ kind, id, health }) => `${kind} ${id} ${health.label}`);

test('a fault in a subordinate shows through an application that its leader calls active', () => {
  const subordinates = { 'logs/0': unit('error') };
  const seen = inventory({
    applications: {
      db: application('active', { 'db/0': unit('active', 'idle', { machine: '3', subordinates }) }),
      logs: application('active'),
    },
  });
  expect(named(seen.applications)).toEqual(['application db active', 'application logs error']);
  expect(seen.applications[1].units).toMatchObject([{ id: 'logs/0', machine: '3' }]);
  expect(modelHealth(seen)).toEqual({ tone: 'fault', label: 'error', message: 'unit logs/0: error' });
});

test('each problem is told once, faults first', () => {
  const seen = inventory({
    applications: {
      db: application('unknown', { 'db/0': unit('unknown', 'lost', { machine: '0' }) }),
      web: application('blocked', { 'web/0': unit('waiting', 'allocating', { machine: '1' }) }),
    },
    machines: { 0: machine('down'), 1: machine('pending', 'provisioning error'), 2: machine('down') },
  });
  expect(named(problemsOf(seen))).toEqual([
    'machine 1 provisioning error',
    'machine 2 down',
    'unit db/0 lost',
    'application web blocked',
  ]);
});

test('cycles, peers, parallel relations, consumers and any valid name are laid out', () => {
  const { nodes, edges } = shapeOf(
    inventory({
      applications: { constructor: application('active'), db: application('active') },
      offers: { db: { application: 'db', 'active-connected-count': 1 } },
      relations: [
        relation('constructor', 'db'),
        relation('constructor', 'db', { life: 'dying' }),
        relation('db', 'constructor'),
        relation('db', 'db', { type: 'peer' }),
        relation('remote-1f', 'db'),
      ],
    }),
  );
  expect(edges.map(({ from, to, label, trouble }) => [from, to, label, trouble?.label])).toEqual([
    ['constructor', 'db', '2 relations', 'removing'],
    ['db', 'constructor', 'sql', undefined],
    ['offer:db', 'db', '', undefined],
  ]);
  const links = edges.map(({ from, to }) => [from, to]);
  const { boxes, lines } = layOut(nodes.map(keyOf), links, FULL);
  expect(new Set([...boxes.values()].map(({ x, y }) => `${x} ${y}`)).size).toBe(3);
  expect([...lines.values()].filter(({ path }) => /^M[-\d .CH]+$/.test(path))).toHaveLength(3);
});

test('what has only grown older does not quicken the polling, and a large model slows it', () => {
  const blocker = (age, second) => ({ message: `running for ${age}`, at: `2026-01-01T00:00:${second}.000Z` });
  expect(fingerprint(blocker('59s', 10))).toBe(fingerprint(blocker('1m2s', 13)));
  expect(fingerprint({ units: 2 })).not.toBe(fingerprint({ units: 3 }));
  expect(pauseForModel(1000)).toBe(15_000);
});

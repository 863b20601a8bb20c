import { expect, test } from 'vitest';
import { takeInventory } from '../../../../shared/contract/health/inventory.ts';
import { problemsOf } from '../../../../shared/contract/health/model-health.ts';
import { reportHealth } from '../../../../shared/features/status/health-report.ts';
import {
  application,
  leftover,
  machine,
  NOW,
  statusOf,
  storage,
  unit,
} from '../../../support/status-document.ts';

const named = (members) => members.map(({ kind, id, health }) => `${kind} ${id} ${health.label}`);
const active = { applications: { db: application('active', { 'db/0': unit('active') }) } };
const withUnit = (second) => ({
  applications: { db: application('active', { 'db/0': unit('active'), 'db/1': second }) },
});
const blocker = (entity, reason, since = NOW) => ({ entity, reason, since, message: reason });
const DESTROYING = { 'model-status': { current: 'destroying', life: 'dying' } };
const MACHINE = { kind: 'machine', id: '0' };
const deleting = (since) => ({
  machines: { 0: machine('stopped') },
  blockers: [blocker(MACHINE, 'cloud-deleting', since)],
});

test.each([
  ['nothing else', {}, 'ok active'],
  ['detached storage', { storage: { storage: { 'data/0': storage('detached') } } }, 'ok active'],
  ['a blocked unit', withUnit(unit('blocked')), 'blocked blocked: unit db/1'],
  ['a waiting unit', withUnit(unit('waiting')), 'busy waiting'],
  [
    'a pod that is refused',
    withUnit(unit('waiting', 'allocating', { 'provisioning-error': 'quota' })),
    'fault error: unit db/1',
  ],
  [
    'storage in error',
    { storage: { storage: { 'data/0': storage('error', 'dying') } } },
    'fault error: storage data/0',
  ],
  ['a leftover that fails', { leftovers: { a: leftover('error') } }, 'fault error: leftover a'],
  ['a leftover that waits', { leftovers: { a: leftover('deleting') } }, 'blocked blocked: leftover a'],
  [
    'a terminated SAAS',
    { 'application-endpoints': { far: { 'application-status': { current: 'terminated' } } } },
    'blocked blocked: saas far',
  ],
  [
    'a firewall that is not updated',
    { machines: { 0: machine('started', 'running', { 'modification-status': { current: 'error' } }) } },
    'fault error: machine 0',
  ],
  ['a machine on its way', { machines: { 0: machine('pending', 'pending') } }, 'busy busy'],
  ['a removal under way', deleting(NOW), 'leaving busy'],
  ['a removal that has waited an hour', deleting('2030-01-01T00:00:00.000Z'), 'blocked blocked: machine 0'],
  [
    'a pod that cannot be deleted',
    { blockers: [blocker({ ...MACHINE, pod: 'db-1' }, 'cloud-error')] },
    'fault error: pod db-1',
  ],
  [
    'a namespace that cannot be made',
    { model: { 'provisioning-error': 'denied' } },
    'fault error: model web',
  ],
  ['a destroy', { model: DESTROYING }, 'leaving destroying'],
  [
    'an overdue destroy',
    { model: { ...DESTROYING, 'deadline-passed': true } },
    'blocked destroying: model web',
  ],
  [
    'a namespace that cannot be deleted',
    { model: DESTROYING, blockers: [blocker({ kind: 'model', id: 'web' }, 'cloud-error')] },
    'fault destroying: model web',
  ],
])('an active application with %s', (_, parts, expected) => {
  const { level, current, problems } = reportHealth(statusOf({ ...active, ...parts }));
  expect([`${level} ${current}`, ...problems.map(({ kind, id }) => `${kind} ${id}`)].join(': ')).toBe(
    expected,
  );
});

test.each([
  [{}, 'empty'],
  [{ machines: { 0: machine('started') } }, 'no applications'],
  [{ storage: { storage: { 'data/0': storage('detached') } } }, 'no applications'],
  [{ leftovers: { a: leftover('deleting') } }, 'blocked'],
  [{ model: DESTROYING }, 'destroying'],
])('a model with only %j is called %s', (parts, label) => {
  expect(reportHealth(statusOf(parts)).current).toBe(label);
});

test('a blocked subordinate shows through an application that its leader calls active', () => {
  const subordinates = { 'logs/0': unit('blocked') };
  const { applications } = takeInventory(
    statusOf({
      applications: {
        db: application('active', { 'db/0': unit('active', 'idle', { machine: '3', subordinates }) }),
        logs: application('active'),
      },
    }),
  );
  expect(named(applications)).toEqual(['application db active', 'application logs blocked']);
  expect(applications[1].units).toMatchObject([{ id: 'logs/0', machine: '3' }]);
});

test('each problem is told once, faults first', () => {
  const status = statusOf({
    applications: {
      db: application('unknown', { 'db/0': unit('unknown', 'lost', { machine: '0' }) }),
      web: application('blocked', { 'web/0': unit('waiting', 'allocating', { machine: '1' }) }),
    },
    machines: { 0: machine('down'), 1: machine('pending', 'provisioning error'), 2: machine('down') },
    blockers: [blocker({ kind: 'unit', id: 'db/0' }, 'agent-lost')],
  });
  expect(named(problemsOf(takeInventory(status)))).toEqual([
    'machine 1 provisioning error',
    'machine 2 down',
    'unit db/0 lost',
    'application web blocked',
  ]);
});

test('a long list of problems is cut, and says by how much', () => {
  const machines = Object.fromEntries(Array.from({ length: 130 }, (_, id) => [id, machine('down')]));
  const health = reportHealth(statusOf({ machines }));
  expect([health.problems.length, health['problems-omitted'], health.message]).toEqual([
    100,
    30,
    'machine 0: down (and 129 more)',
  ]);
});

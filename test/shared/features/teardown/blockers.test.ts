// What `wisp why` shows, as docs/teardown.md describes it. Each case is a model, and the tree of what blocks it.

import { describe, expect, test } from 'vitest';
import { describeEntity } from '../../../../shared/contract/health/removal-text.ts';
import { MINUTE, SECOND } from '../../../../shared/contract/text/duration.ts';
import { isoTime } from '../../../../shared/contract/text/words.ts';
import { Blockers } from '../../../../shared/features/teardown/blockers.ts';
import {
  failed,
  forced,
  graceful,
  inGrace,
  NOW,
  observation,
  removal,
  running,
} from '../../../support/model-state.ts';

const blockersOf = (spec) => new Blockers(observation(spec));
const label = ({ entity, reason }) => `${describeEntity(entity)}: ${reason}`;

function draw(trees, indent = '') {
  return trees.flatMap((tree) => [indent + label(tree), ...draw(tree.causes, `${indent}  `)]);
}

function unindent(text) {
  const lines = text.split('\n').filter((line) => line.trim());
  return lines.map((line) => line.slice(lines[0].search(/\S/)));
}

/** `spec.asked` is the entity that `wisp why` was given, if any. */
function specify(cases) {
  test.each(cases)('%s', (_, spec, tree) => {
    expect(draw(blockersOf(spec).trees(spec.asked && [spec.asked]).trees)).toEqual(unindent(tree));
  });
}

const web = { ends: 'web:db db:sql' };
const dying = { removal: graceful };
const stop = { kind: 'stop' };
const fault = { fault: { message: 'cannot write its directory', since: NOW } };
const lost = { machines: { 0: { agent: 'lost' } } };
const problem = { reason: 'unreachable', message: 'no route', since: NOW };
const task = (fields) => ({
  tasks: [
    { id: 4, action: 'backup', parallel: false, run: { id: 'run', startedAt: NOW - MINUTE }, ...fields },
  ],
});
const db0 = (fields, spec) => ({ ...spec, units: { 'db/0': { ...dying, ...fields } } });
const beside = (neighbour, fields) => ({
  units: { 'db/0': { ...dying, ...fields }, 'web/0': { machine: '0', ...neighbour } },
});
const machine = (resource, cause = graceful) => ({ machines: { 0: { removal: cause, resource } } });

describe('the reason of a dying unit', () => {
  specify([
    ['whose agent is yet to run its hooks', db0({}), 'unit db/0: hooks-pending'],
    ['whose hook runs', db0(running(stop)), 'unit db/0: hook-running'],
    ['whose hook has failed', db0(failed(stop)), 'unit db/0: hook-failed'],
    ['whose failed hook runs again', db0({ ...failed(stop), ...running(stop) }), 'unit db/0: hook-failed'],
    [
      'whose storage could not be mounted, which it need not retry',
      db0({
        failure: {
          ...failed({ kind: 'storage-attached', storage: 'data/0' }).failure,
          cause: 'cannot mount storage data/0 at /srv: it is busy',
        },
      }),
      'unit db/0: hooks-pending',
    ],
    ['whose action runs', db0(task({ parallel: true })), 'unit db/0: task-running'],
    ['whose action has not begun', db0(task({ run: undefined })), 'unit db/0: hooks-pending'],
    ["behind a neighbour's long hook", beside(running(stop)), 'unit db/0: hook-running'],
    ["behind a neighbour's brief hook", beside(running(stop, SECOND)), 'unit db/0: hooks-pending'],
    ["behind a neighbour's action", beside(task()), 'unit db/0: task-running'],
    ["beside a neighbour's parallel action", beside(task({ parallel: true })), 'unit db/0: hooks-pending'],
    [
      "whose retry is behind a neighbour's hook",
      beside(running(stop), failed(stop)),
      'unit db/0: hook-failed',
    ],
    ['whose agent cannot serve it', db0(fault), 'unit db/0: agent-failed'],
    ['whose agent is silent', db0({}, lost), 'unit db/0: agent-lost'],
    [
      'whose agent never called',
      db0({}, { machines: { 0: { agent: 'never-heard' } } }),
      'unit db/0: agent-lost',
    ],
    [
      'whose agent is silent, whatever else is wrong',
      db0({ ...fault, ...failed(stop) }, lost),
      'unit db/0: agent-lost',
    ],
    ['that has run no hook, and so needs no agent', db0({ phase: 'new' }, lost), 'unit db/0: waiting'],
    ['that has run its last hook', db0({ phase: 'removed' }), 'unit db/0: waiting'],
    [
      'that is forced, during the grace',
      db0({ removal: inGrace, ...failed(stop) }),
      'unit db/0: hook-failed',
    ],
  ]);
});

describe('the reason of what is in a cloud', () => {
  const deleting = { life: 'deleting' };
  const enrolled = { ...deleting, enrolled: true };
  specify([
    ['before the cloud is asked', machine({}), 'machine 0: waiting'],
    ['until the cloud confirms', machine(deleting), 'machine 0: cloud-deleting'],
    ['when the cloud refuses', machine({ ...deleting, error: 'denied' }), 'machine 0: cloud-error'],
    [
      'when it refuses what is forced',
      machine({ ...deleting, error: 'denied' }, forced),
      'machine 0: cloud-error',
    ],
    ['once the cloud has confirmed', machine('gone'), 'machine 0: waiting'],
    [
      "until an enrolled host's agent answers",
      machine({ ...enrolled, since: NOW }),
      'machine 0: cloud-deleting',
    ],
    ['when that agent stays silent', machine(enrolled), 'machine 0: agent-lost'],
    [
      'for storage that is being released',
      { storage: { 'data/0': { ...dying, resource: { life: 'releasing' } } } },
      'storage data/0: cloud-deleting',
    ],
    ["for a model's own resource", { ...dying, namespace: deleting }, 'model shop: cloud-deleting'],
  ]);
});

describe('the reason of what crosses models', () => {
  const relation = (saas, fields) => ({
    saas: { db: saas },
    relations: { 0: { ...web, ...dying, ...fields } },
  });
  specify([
    ['a SAAS whose offering side is yet to be told', { saas: { db: dying } }, 'saas db: remote-pending'],
    ['a SAAS whose offering side is away', { saas: { db: { ...dying, problem } } }, 'saas db: remote-error'],
    ['a forced SAAS during the grace', { saas: { db: { removal: inGrace } } }, 'saas db: remote-pending'],
    ['a forced SAAS after the grace', { saas: { db: { removal: forced } } }, 'saas db: waiting'],
    [
      'a forced SAAS whose offering side is away',
      { saas: { db: { removal: inGrace, problem } } },
      'saas db: waiting',
    ],
    ['a relation whose offering side is yet to be told', relation({}), 'relation 0: remote-pending'],
    ['a relation whose offering side is away', relation({ problem }), 'relation 0: remote-error'],
    [
      'a relation whose offering side has been told',
      relation({ problem }, { told: true }),
      'relation 0: waiting',
    ],
    [
      'an offer, which waits for no consumer',
      { offers: { db: { ...dying, consumers: ['c1'] } } },
      'offer db: waiting',
    ],
  ]);
});

describe('the tree', () => {
  const related = {
    relations: { 0: web },
    units: {
      'db/0': { relations: { 0: ['web/0'] } },
      'web/0': { relations: { 0: ['db/0'] }, ...failed(stop) },
    },
  };
  const detaching = (attached) => ({ storage: { 'data/0': { attached, detaching: graceful } } });
  specify([
    ['is empty while nothing is dying, whatever has failed', { ...related, ...lost }, ''],
    [
      'lists faults first, and the rest by number',
      {
        applications: { db: dying },
        units: { 'db/10': {}, 'db/2': {}, 'db/3': running(stop), 'db/11': failed(stop) },
      },
      `
       application db: waiting
         unit db/11: hook-failed
         unit db/3: hook-running
         unit db/2: hooks-pending
         unit db/10: hooks-pending`,
    ],
    [
      'leads through a relation to a unit that stays, and shows each unit once',
      { ...related, applications: { db: dying } },
      `
       application db: waiting
         relation 0: waiting
           unit web/0: hook-failed
           unit db/0: hooks-pending`,
    ],
    [
      'leaves out a unit that has left the relation',
      {
        relations: { 0: { ...web, ...dying } },
        units: { 'db/0': failed(stop), 'web/0': { relations: { 0: [] } } },
      },
      `
       relation 0: waiting
         unit web/0: hooks-pending`,
    ],
    [
      'leaves out a unit that is stuck, but owes the relation no hook',
      { ...db0({ relations: { 0: [] }, ...failed(stop) }), relations: { 0: { ends: 'db:ring', ...dying } } },
      `
       unit db/0: hook-failed
       relation 0: waiting`,
    ],
    [
      'leads from a principal to its subordinate',
      { units: { 'db/0': { ...dying, phase: 'removed' }, 'log/0': { principal: 'db/0', ...failed(stop) } } },
      `
       unit db/0: waiting
         unit log/0: hook-failed`,
    ],
    [
      'leads from a machine to its units',
      { machines: { 0: { removal: inGrace } }, units: { 'db/0': running(stop) } },
      `
       machine 0: waiting
         unit db/0: hook-running`,
    ],
    [
      'leads from storage to the unit that it is being detached from',
      { units: { 'db/0': detaching(true) } },
      `
       storage data/0: waiting
         unit db/0: hooks-pending`,
    ],
    [
      'leaves out that unit once its hook has run',
      { units: { 'db/0': detaching(false) } },
      'storage data/0: waiting',
    ],
    [
      'leads from a SAAS to its relations',
      {
        saas: { db: { ...dying, problem } },
        relations: { 0: web },
        units: { 'web/0': { relations: { 0: [] } } },
      },
      `
       saas db: remote-error
         relation 0: remote-error
           unit web/0: hooks-pending`,
    ],
    [
      'has the model at its root, and a unit under its application and not its machine',
      {
        ...dying,
        units: { 'db/0': failed(stop) },
        machines: { 7: { resource: { life: 'deleting' } } },
        storage: { 'data/0': { resource: { life: 'deleting', error: 'denied' } } },
        saas: { far: {} },
      },
      `
       model shop: waiting
         application db: waiting
           unit db/0: hook-failed
         machine 0: waiting
         storage data/0: cloud-error
         machine 7: cloud-deleting
         saas far: remote-pending`,
    ],
    [
      'has a root for each removal that no other waits for',
      { ...machine({ life: 'deleting' }), units: { 'db/0': { ...dying, machine: '1', ...failed(stop) } } },
      `
       unit db/0: hook-failed
       machine 0: cloud-deleting`,
    ],
    [
      'starts at the entity that is asked about',
      { ...related, ...dying, asked: { kind: 'machine', id: '0' } },
      `
       machine 0: waiting
         unit db/0: hooks-pending`,
    ],
    [
      'is empty for an entity that is not held up',
      { ...db0({}), asked: { kind: 'application', id: 'db' } },
      '',
    ],
  ]);

  test('shows fifty causes of one entity, and counts the rest', () => {
    const units = Object.fromEntries(Array.from({ length: 60 }, (_, number) => [`db/${number}`, {}]));
    const spec = { applications: { db: dying }, units: { ...units, 'db/59': failed(stop) } };
    const [{ causes, omitted }] = blockersOf(spec).trees().trees;
    expect([causes.length, omitted, label(causes[0])]).toEqual([50, 10, 'unit db/59: hook-failed']);
  });
});

test.each([
  [
    'are the blockers that do more than wait, faults first',
    { ...dying, units: { 'db/0': {}, 'db/1': fault }, machines: { 7: { resource: { life: 'deleting' } } } },
    'unit db/1: agent-failed, machine 7: cloud-deleting, unit db/0: hooks-pending',
  ],
  [
    'name an outage once for a SAAS and all its relations',
    { saas: { db: { ...dying, problem } }, relations: { 0: web, 1: { ends: 'shop:db db:sql' } } },
    'saas db: remote-error',
  ],
  ['are none if the controller is about to remove it', db0({ phase: 'removed' }), ''],
])('root causes %s', (_, spec, causes) => {
  expect(blockersOf(spec).rootCauses().blockers.map(label).join(', ')).toBe(causes);
});

describe('what gets past a root cause: first what skips no hook, and force last', () => {
  const retry = 'resolved db/0; resolved db/0 --no-retry';
  const stays = { units: { 'db/0': { relations: { 0: [] }, ...failed(stop) } } };
  const released = { removal: removal({ storage: 'release' }), resource: { life: 'releasing' } };
  test.each([
    ['a failed hook', db0(failed(stop)), `${retry}; remove-unit db/0 --force`],
    ['a hook that runs', db0(running(stop)), 'model-config hook-timeout=5m; remove-unit db/0 --force'],
    ['an action that runs', db0(task()), 'cancel-task 4; remove-unit db/0 --force'],
    ['what is forced already', db0({ ...failed(stop), removal: inGrace }), retry],
    [
      'a unit of a dying model',
      { ...dying, units: { 'db/0': failed(stop) } },
      `${retry}; remove-unit db/0 --force; destroy-model shop --force`,
    ],
    [
      'a unit that stays, where force is for its relation',
      { ...stays, relations: { 0: { ...web, ...dying } } },
      `${retry}; remove-relation 0 --force`,
    ],
    [
      'a unit that stays, where force is for its storage',
      { units: { 'db/0': { storage: { 'data/0': { attached: true, detaching: graceful } } } } },
      'detach-storage data/0 --force',
    ],
    [
      'storage being released, which force must not destroy',
      { storage: { 'data/0': released } },
      'remove-storage data/0 --force --no-destroy',
    ],
    [
      'a controller that is away',
      { saas: { db: { ...dying, problem } } },
      'remote-controllers; remove-saas db --force',
    ],
  ])('%s', (_, spec, commands) => {
    const [blocker] = blockersOf(spec).rootCauses().blockers;
    expect(blocker.commands.map((command) => command.replace(/^wisp | -m shop/g, '')).join('; ')).toBe(
      commands,
    );
  });
});

test.each([
  ['never, without force', db0({}), undefined],
  ['at the end of the grace, for hooks', db0({ removal: inGrace }), inGrace.forceAt],
  ['at the later deadline, for a cloud', machine({ life: 'deleting' }, inGrace), inGrace.abandonAt],
  [
    'never, for the other side of a forced application',
    {
      applications: { db: { removal: forced } },
      relations: { 0: web },
      units: { 'web/0': { relations: { 0: [] } } },
    },
    undefined,
  ],
])('the wait for a root cause ends %s', (_, spec, time) => {
  const { blockers } = blockersOf(spec).rootCauses();
  expect(blockers.map((blocker) => blocker['forced-at'])).toEqual([isoTime(time)]);
});

test('a failed hook comes with its exit code, its output and its next retry', () => {
  const [tree] = blockersOf({ applications: { db: dying }, units: { 'db/0': failed(stop) } }).trees().trees;
  expect(tree).toMatchObject({
    message: 'waiting for unit db/0',
    commands: ['wisp remove-application -m shop db --force'],
    causes: [
      {
        message: 'hook "stop" failed with exit code 1',
        since: isoTime(NOW - 15 * SECOND),
        hook: 'stop',
        'exit-code': 1,
        'next-retry': isoTime(NOW + 18 * SECOND),
        output: ['disk full'],
        remedy: 'Mend what makes the hook fail, and let it run again.',
      },
    ],
  });
});

// The removal contract of docs/teardown.md. Each case is a model, and the steps that can be taken in it now.

import { describe, expect, test } from 'vitest';
import { nextDeadline, planRemovals } from '../../../../shared/features/teardown/plan.ts';
import {
  abandoned,
  failed,
  forced,
  graceful,
  inGrace,
  modelState,
  NOW,
  removal,
  running,
} from '../../../support/model-state.ts';

function label({ action, id, relation, storage, goal }) {
  const detail = relation ?? storage ?? goal;
  return detail === undefined ? `${action} ${id}` : `${action} ${id} (${detail})`;
}

function specify(cases) {
  test.each(cases)('%s', (_, spec, steps) => {
    expect(planRemovals(modelState(spec), NOW).map(label).join(', ')).toBe(steps);
  });
}

const web = { ends: 'web:db db:sql' };
const peers = { ends: 'db:ring' };
const attached = { 'data/0': { attached: true } };
/** The fields of a unit that has run its last hook. */
const finished = { phase: 'removed' };
const db0 = (fields, spec) => ({ ...spec, units: { 'db/0': fields } });

describe('with nothing dying', () => {
  specify([
    [
      'there is no step',
      db0(
        { storage: attached, relations: { 0: [] } },
        { relations: { 0: web }, machines: { 7: {} }, storage: { 'logs/1': {} }, namespace: {} },
      ),
      '',
    ],
  ]);
});

describe('a dying unit', () => {
  const related = { relations: { 0: web } };
  specify([
    ['waits for its hooks', db0({ removal: graceful }), ''],
    [
      'waits for its hooks, also if one has failed',
      db0({ removal: graceful, ...failed({ kind: 'stop' }) }),
      '',
    ],
    ['waits for remove after stop', db0({ removal: graceful, phase: 'stopped' }), ''],
    ['goes after its last hook', db0({ removal: graceful, ...finished }), 'delete-unit db/0'],
    ['needs no agent if it has run no hook', db0({ removal: graceful, phase: 'new' }), 'delete-unit db/0'],
    [
      'waits for an install that has begun',
      db0({ removal: graceful, phase: 'new', ...running({ kind: 'install' }) }),
      '',
    ],
    ['waits for its hooks during the grace of force', db0({ removal: inGrace }), ''],
    ['skips its hooks after the grace', db0({ removal: forced }), 'skip-hooks db/0, delete-unit db/0'],
    ['skips nothing if it owes nothing', db0({ removal: forced, ...finished }), 'delete-unit db/0'],
    [
      'tells the other side at once that it is leaving',
      db0({ removal: graceful, relations: { 0: ['web/0'] } }, related),
      'withdraw db/0 (0)',
    ],
    ['tells it only once', db0({ removal: graceful, relations: { 0: { withdrawn: true } } }, related), ''],
    ['keeps its storage until its last hook', db0({ removal: graceful, storage: attached }), ''],
    [
      'keeps its storage after storage-detaching too',
      db0({ removal: graceful, storage: { 'data/0': { attached: false } } }),
      '',
    ],
    [
      'lets its storage go after its last hook',
      db0({ removal: graceful, ...finished, storage: { 'data/0': { attached: false } } }),
      'detach db/0 (data/0), delete-unit db/0',
    ],
    [
      'lets its storage go when forced',
      db0({ removal: forced, storage: attached, relations: { 0: ['web/0'] } }, related),
      'skip-hooks db/0, detach db/0 (data/0), delete-unit db/0',
    ],
  ]);
});

describe('a subordinate', () => {
  const beside = (principal, subordinate, ...ties) => ({
    applications: { log: { subordinate: true } },
    relations: { ...ties.map((tie, index) => ({ ends: `log:host db:port${index}`, ...tie })) },
    units: { 'db/0': principal, 'log/0': { principal: 'db/0', relations: { 0: ['db/0'] }, ...subordinate } },
  });
  const dying = { removal: graceful };
  specify([
    [
      'dies with its principal, which waits for it',
      beside({ ...dying, ...finished }, {}, {}),
      'withdraw log/0 (0)',
    ],
    [
      'is forced with its principal, which still goes after it',
      beside({ removal: forced }, {}, {}),
      'skip-hooks db/0, skip-hooks log/0, delete-unit log/0',
    ],
    ['dies with its last tie', beside({}, {}, dying), 'doom-subordinate log/0'],
    ['lives while it has another tie', beside({}, {}, dying, {}), ''],
    ['is doomed only once', beside({}, dying, dying), 'withdraw log/0 (0)'],
    [
      'is doomed again when its tie is forced',
      beside({}, dying, { removal: inGrace }),
      'doom-subordinate log/0, withdraw log/0 (0)',
    ],
  ]);
});

describe('a dying relation', () => {
  const ending = (ends, cause, fields) => db0(fields, { relations: { 0: { ...ends, removal: cause } } });
  const member = { relations: { 0: ['web/0'] } };
  const departed = { kind: 'departed', relation: 0, endpoint: 'ring', remoteUnit: 'db/1' };
  specify([
    ["waits for its units' hooks", ending(web, graceful, member), ''],
    ['waits for broken after the last departed', ending(web, graceful, { relations: { 0: [] } }), ''],
    ['goes once no unit is in it', ending(web, graceful, {}), 'delete-relation 0'],
    ['waits for hooks during the grace of force', ending(web, inGrace, member), ''],
    ['takes its units out after the grace', ending(web, forced, member), 'leave-relation db/0 (0)'],
    ['of peers waits for departed', ending(peers, graceful, { relations: { 0: ['db/1'] } }), ''],
    [
      'of many peers waits for departed',
      ending(peers, graceful, { relations: { 0: { filed: { application: 'db', spans: [[1, 300]] } } } }),
      '',
    ],
    [
      'of peers waits for a hook of its own that has begun',
      ending(peers, graceful, { relations: { 0: [] }, ...running({ ...departed, kind: 'joined' }) }),
      '',
    ],
    [
      'of peers needs no broken',
      ending(peers, graceful, { relations: { 0: [] }, ...running({ kind: 'update-status' }) }),
      'leave-relation db/0 (0)',
    ],
    [
      'on the implicit juju-info endpoint needs no hook',
      ending({ ends: 'log:host db:juju-info' }, graceful, { relations: { 0: [] } }),
      'leave-relation db/0 (0)',
    ],
  ]);
});

describe('a dying application', () => {
  const db = (cause, spec) => ({ applications: { db: { removal: cause } }, ...spec });
  const survivor = { units: { 'web/0': { relations: { 0: ['db/0'] } } } };
  const dyingRelation = { relations: { 0: { ...web, removal: graceful } } };
  specify([
    ['goes if it has nothing', db(graceful), 'delete-application db'],
    ['waits for its units', db(graceful, db0(finished)), 'delete-unit db/0'],
    ['forces its units', db(forced, db0({})), 'skip-hooks db/0, delete-unit db/0'],
    ['cancels the units that are still to be made', db(graceful, { orders: { a: 'db' } }), 'drop-order a'],
    ['leaves the orders of others', db(graceful, { orders: { a: 'web' } }), 'delete-application db'],
    [
      'ends its relations, before it judges them empty',
      db(graceful, { relations: { 0: web } }),
      'doom-relation 0',
    ],
    ['ends its relations first, even when forced', db(forced, { relations: { 0: web } }), 'doom-relation 0'],
    ["waits for the other side's hooks", db(graceful, { ...dyingRelation, ...survivor }), ''],
    ['waits for them during the grace of force', db(inGrace, { ...dyingRelation, ...survivor }), ''],
    [
      'goes after the grace, and the other side keeps its hooks',
      db(forced, { ...dyingRelation, ...survivor }),
      'delete-application db',
    ],
    [
      'takes its offer along',
      db(graceful, { offers: { db: { consumers: ['c1'] } } }),
      'drop-consumer c1, delete-offer db, delete-application db',
    ],
  ]);

  test('does not pass its force on to its relations', () => {
    const [step] = planRemovals(modelState(db(forced, { relations: { 0: web } })), NOW);
    expect(step).toMatchObject({ action: 'doom-relation', removal: { requests: [] } });
    expect(step.removal.forceAt).toBeUndefined();
  });
});

describe('a dying machine', () => {
  const machine = (cause, resource, spec) => ({ machines: { 0: { removal: cause, resource } }, ...spec });
  const deleting = { life: 'deleting' };
  specify([
    ['waits for its units', machine(inGrace, {}, db0({})), ''],
    [
      'forces its units before its instance goes',
      machine(abandoned, {}, db0({})),
      'skip-hooks db/0, delete-unit db/0',
    ],
    ['has its instance deleted', machine(graceful), 'dispose vm-0 (delete)'],
    [
      'has an instance deleted that is still being made',
      machine(graceful, { life: 'creating' }),
      'dispose vm-0 (delete)',
    ],
    [
      'has its instance released with --keep-instance',
      machine(removal({ keepInstance: true })),
      'dispose vm-0 (release)',
    ],
    ['waits for the cloud', machine(graceful, deleting), ''],
    ['waits for a cloud that refuses', machine(graceful, { ...deleting, error: 'denied' }), ''],
    ["waits for the cloud after the hooks' grace", machine(forced, deleting), ''],
    ['goes when the cloud has confirmed', machine(graceful, 'gone'), 'delete-machine 0'],
    ['goes at the deadline without the cloud', machine(abandoned, deleting), 'delete-machine 0'],
    ['asks the cloud even at the deadline', machine(abandoned), 'dispose vm-0 (delete), delete-machine 0'],
  ]);
});

describe('storage', () => {
  const destroy = { storage: 'destroy' };
  const data = (cause, resource, spec) => ({ storage: { 'data/0': { removal: cause, resource } }, ...spec });
  const detaching = (cause, told, fields) =>
    db0({ storage: { 'data/0': { attached: told, detaching: cause } }, ...fields });
  specify([
    ['being detached waits for storage-detaching', detaching(graceful, true), ''],
    ['being detached goes after that hook', detaching(graceful, false), 'detach db/0 (data/0)'],
    [
      'being detached waits for a storage-attached that has begun',
      detaching(graceful, false, running({ kind: 'storage-attached', storage: 'data/0' })),
      '',
    ],
    ['being detached waits during the grace of force', detaching(inGrace, true), ''],
    ['being detached skips the hook after the grace', detaching(forced, true), 'detach db/0 (data/0)'],
    ['is not touched while a unit has it', data(removal(destroy), {}, db0({ storage: attached })), ''],
    ['is destroyed if that was asked for', data(removal(destroy)), 'dispose volume-data/0 (delete)'],
    [
      'is released if that was asked for',
      data(removal({ storage: 'release' })),
      'dispose volume-data/0 (release)',
    ],
    ['is never destroyed by force alone', data(forced), 'dispose volume-data/0 (release)'],
    [
      'is released if one removal says to destroy it and another to release it',
      data(removal(destroy), {}, { removal: removal({ storage: 'release' }) }),
      'dispose volume-data/0 (release)',
    ],
    ['waits for the cloud', data(forced, { life: 'releasing' }), ''],
    ['goes when the cloud has confirmed', data(graceful, 'gone'), 'delete-storage data/0'],
    [
      'goes at the deadline without the cloud',
      data(abandoned, { life: 'deleting' }),
      'delete-storage data/0',
    ],
  ]);
});

describe('force that comes later', () => {
  const later = (machine, storage) => ({
    applications: { db: { removal: inGrace } },
    units: { 'db/1': { machine: '1' } },
    machines: { 0: { removal: machine, resource: { life: 'deleting' } } },
    storage: { 'data/0': { removal: storage, resource: { life: 'deleting' } } },
  });
  const unrelated = removal({ requests: ['other'] });
  specify([
    [
      'reaches the machine and storage of a unit that has gone',
      later(graceful, graceful),
      'force-machine 0, force-storage data/0',
    ],
    ['reaches them only once', later(inGrace, inGrace), ''],
    ['spares what another request is removing', later(unrelated, unrelated), ''],
  ]);
});

describe('across models', () => {
  const problem = { reason: 'unreachable', message: 'no route', since: NOW };
  const saas = (fields, relation) => ({
    saas: { db: fields },
    relations: relation && { 0: { ...web, ...relation } },
  });
  const dying = { removal: graceful };
  specify([
    [
      'an offer never waits for its consumers',
      { offers: { db: { ...dying, consumers: ['c1', 'c2'] }, other: { consumers: ['c3'] } } },
      'drop-consumer c1, drop-consumer c2, delete-offer db',
    ],
    ['a SAAS waits until the offering side has been told', saas(dying), ''],
    ['a SAAS waits for a controller that is away', saas({ ...dying, problem }), ''],
    ['a SAAS goes once it has been told', saas({ ...dying, endedAt: NOW }), 'delete-saas db'],
    ['a SAAS waits for its relations', saas({ ...dying, endedAt: NOW }, {}), 'doom-relation 0'],
    ['a forced SAAS waits during the grace for a controller that answers', saas({ removal: inGrace }), ''],
    [
      'a forced SAAS does not wait for one that is away',
      saas({ removal: inGrace, problem }),
      'delete-saas db',
    ],
    ['a forced SAAS goes after the grace', saas({ removal: forced }), 'delete-saas db'],
    ['a relation waits until the offering side has been told', saas({}, dying), ''],
    ['a relation goes once it has been told', saas({}, { ...dying, told: true }), 'delete-relation 0'],
    ['a forced relation goes untold after the grace', saas({}, { removal: forced }), 'delete-relation 0'],
  ]);
});

describe('a dying model', () => {
  const whole = {
    saas: { far: {} },
    applications: { idle: {} },
    relations: { 0: web },
    machines: { 7: {} },
    storage: { 'logs/1': {} },
    units: { 'db/0': { relations: { 0: [] }, storage: attached } },
    namespace: {},
  };
  const destroying = (cause) => ({ ...whole, removal: { ...cause, storage: 'destroy' } });
  const rest =
    'doom-relation 0, doom-saas far, delete-application idle, dispose volume-logs/1 (delete), dispose vm-7 (delete)';
  specify([
    ['starts on all that waits for nothing', destroying(graceful), `withdraw db/0 (0), ${rest}`],
    ['does the same during the grace of force', destroying(inGrace), `withdraw db/0 (0), ${rest}`],
    [
      'takes its units first after the grace',
      destroying(forced),
      `skip-hooks db/0, detach db/0 (data/0), delete-unit db/0, ${rest}`,
    ],
    [
      'keeps its own cloud resource while it has anything else',
      { removal: abandoned, namespace: {}, machines: { 0: { resource: 'gone' } } },
      'delete-machine 0',
    ],
    [
      'has its own cloud resource deleted last',
      { removal: graceful, namespace: {} },
      'dispose namespace-shop (delete)',
    ],
    ['waits for the cloud', { removal: forced, namespace: { life: 'deleting' } }, ''],
    [
      'leaves that resource over at the deadline',
      { removal: abandoned, namespace: { life: 'deleting' } },
      'leave-over namespace-shop',
    ],
    ['leaves it over only once', { removal: abandoned, namespace: { life: 'leftover' } }, ''],
  ]);
});

test.each([
  ['none without force', db0({ removal: graceful }), undefined],
  ["the end of the hooks' grace", db0({ removal: inGrace }), inGrace.forceAt],
  ['then the end of the wait for the cloud', db0({ removal: forced }), forced.abandonAt],
  ['none after that', db0({ removal: abandoned }), undefined],
  [
    'that of a forced detachment',
    db0({ storage: { 'data/0': { attached: true, detaching: inGrace } } }),
    inGrace.forceAt,
  ],
])('the next deadline is %s', (_, spec, deadline) => {
  expect(nextDeadline(modelState(spec), NOW)).toBe(deadline);
});

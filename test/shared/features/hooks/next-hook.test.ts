// The order of hooks that docs/charms.md promises. Each case is a model, and the hooks that db/0 runs until it is idle.

import { describe, expect, test } from 'vitest';
import { nextHook, withCurrentVersion } from '../../../../shared/features/hooks/next-hook.ts';
import { recordHookDone } from '../../../../shared/features/hooks/progress.ts';
import { JUST_JOINED } from '../../../../shared/records/entities/unit.ts';
import { isOpen } from '../../../../shared/records/state/lineage.ts';
import { enteredProgress, graceful, inGrace, modelState } from '../../../support/model-state.ts';

const MOST_HOOKS = 30;

/** `remote` has, by relation, the version of the data of each unit on the other side, and of its application as `app`. */
function trace({ unit: fields = {}, remote = {}, ...spec }) {
  const state = modelState({ ...spec, units: { ...spec.units, 'db/0': fields } });
  const unit = state.units.get('db/0');
  const hooks = [];
  while (hooks.length < MOST_HOOKS) {
    const sides = sidesOf(state, unit, remote);
    const hook = nextHook(state, unit, sides);
    if (!hook) break;
    hooks.push(label(hook));
    // beginHook enters the relation as this hook starts.
    if (hook.kind === 'created')
      unit.relations[hook.relation] = enteredProgress(state.relations.get(String(hook.relation)), unit.name);
    recordHookDone(unit, withCurrentVersion(hook, state, unit, sides));
  }
  return hooks.join(' ');
}

function sidesOf(state, unit, remote) {
  const open = Object.entries(unit.relations).filter(([id]) => isOpen(state, state.relations.get(id)));
  return new Map(
    open.map(([id, { seen }]) => {
      const { app = 0, ...members } = remote[id] ?? {};
      return [Number(id), { seen, application: app, members: new Map(Object.entries(members)) }];
    }),
  );
}

/** A relation hook names its remote unit, or else its endpoint. */
function label({ kind, storage, remoteUnit, endpoint }) {
  const about = storage ?? remoteUnit ?? endpoint;
  return about ? `${kind}(${about})` : kind;
}

function specify(cases) {
  test.each(cases)('%s', (_, spec, hooks) => expect(trace(spec)).toBe(hooks));
}

const fresh = { phase: 'new' };
const leads = { db: { leader: 'db/0' } };
const web = { ends: 'web:db db:sql' };
const peers = { ends: 'db:ring' };
const attached = { 'data/0': { attached: true } };
const unattached = { 'data/0': { attached: false } };

describe('a unit starts', () => {
  specify([
    ['as the leader', { unit: fresh, applications: leads }, 'install leader-elected config-changed start'],
    ['as a follower', { unit: fresh }, 'install leader-settings-changed config-changed start'],
    [
      'with its storage attached before install',
      { unit: { ...fresh, storage: unattached }, applications: leads },
      'storage-attached(data/0) install leader-elected config-changed start',
    ],
    [
      'only once all its storage exists',
      {
        unit: { ...fresh, storage: { ...unattached, 'logs/1': { attached: false } } },
        storage: { 'data/0': { resource: { life: 'creating' } } },
      },
      'storage-attached(logs/1)',
    ],
    [
      'without storage that was detached before it arrived',
      {
        unit: { ...fresh, storage: { 'data/0': { attached: false, detaching: graceful } } },
        applications: leads,
      },
      'install leader-elected config-changed start',
    ],
    [
      'with each relation created after install, and joined after start',
      { unit: fresh, applications: leads, relations: { 0: peers, 1: web }, remote: { 1: { 'web/0': 1 } } },
      'install created(ring) created(sql) leader-elected config-changed start joined(web/0) changed(web/0)',
    ],
    [
      'without upgrade-charm, if it was refreshed before install',
      { unit: fresh, applications: { db: { leader: 'db/0', charmVersion: 2 } } },
      'install leader-elected config-changed start',
    ],
    [
      'again in a new container, and only then runs what it owed',
      {
        unit: { ...fresh, upgrading: true, relations: { 0: { seen: { 'web/0': JUST_JOINED } } } },
        applications: leads,
        relations: { 0: web },
        remote: { 0: { 'web/0': 1 } },
      },
      'install changed(web/0) upgrade-charm leader-elected config-changed start',
    ],
  ]);
});

describe('something changes', () => {
  specify([
    ['nothing', {}, ''],
    ['the config, however often', { applications: { db: { configVersion: 5 } } }, 'config-changed'],
    ['the unit becomes the leader', { applications: leads }, 'leader-elected'],
    ['the unit stops being the leader', { unit: { seenLeader: true } }, 'leader-settings-changed'],
    [
      "the leader's settings, for a follower",
      { applications: { db: { leaderSettingsVersion: 1 } } },
      'leader-settings-changed',
    ],
    [
      "the leader's settings, for the leader",
      { unit: { seenLeader: true }, applications: { db: { leader: 'db/0', leaderSettingsVersion: 1 } } },
      '',
    ],
    ['storage is added', { unit: { storage: unattached } }, 'storage-attached(data/0)'],
    [
      'storage is detached',
      { unit: { storage: { 'data/0': { attached: true, detaching: graceful } } } },
      'storage-detaching(data/0)',
    ],
    ['the charm', { unit: { upgrading: true } }, 'upgrade-charm config-changed'],
    [
      'the charm, to one with new storage and a new peer endpoint',
      { unit: { upgrading: true, storage: unattached }, relations: { 0: peers } },
      'upgrade-charm storage-attached(data/0) created(ring) config-changed',
    ],
    [
      'leadership, config and relation data at once',
      {
        unit: { relations: { 0: ['web/0'] } },
        applications: { db: { leader: 'db/0', configVersion: 2 } },
        relations: { 0: web },
        remote: { 0: { 'web/0': 2 } },
      },
      'leader-elected config-changed changed(web/0)',
    ],
  ]);
});

describe('a relation', () => {
  const related = (told, remote) => ({
    unit: { relations: { 0: told } },
    relations: { 0: web },
    remote: { 0: remote },
  });
  specify([
    ['is added with no remote unit', { relations: { 0: web } }, 'created(sql)'],
    [
      'is added, and each remote unit joins and changes in turn, by number',
      { relations: { 0: web }, remote: { 0: { 'web/10': 1, 'web/2': 3 } } },
      'created(sql) joined(web/2) changed(web/2) joined(web/10) changed(web/10)',
    ],
    ['has no news', related(['web/0'], { 'web/0': 1 }), ''],
    ["has new data of one unit's", related(['web/0', 'web/1'], { 'web/0': 1, 'web/1': 4 }), 'changed(web/1)'],
    ["has new data of the application's", related(['web/0'], { 'web/0': 1, app: 2 }), 'changed(sql)'],
    ['loses a remote unit', related(['web/0', 'web/1'], { 'web/1': 1 }), 'departed(web/0)'],
    [
      "has all kinds of news: departures, the application's data, arrivals, then units' data",
      related(['web/0', 'web/1'], { 'web/0': 2, 'web/2': 1, app: 1 }),
      'departed(web/1) changed(sql) joined(web/2) changed(web/2) changed(web/0)',
    ],
    [
      'follows joined with changed, though that unit has left',
      related({ seen: { 'web/0': JUST_JOINED } }, {}),
      'changed(web/0) departed(web/0)',
    ],
    [
      'follows joined with changed, before an upgrade',
      {
        ...related([], { 'web/0': 1 }),
        unit: { upgrading: true, relations: { 0: { seen: { 'web/0': JUST_JOINED } } } },
      },
      'changed(web/0) upgrade-charm config-changed',
    ],
    [
      'on the implicit juju-info endpoint runs no hook, before the unit has entered it or after',
      {
        unit: { relations: { 0: [] } },
        relations: { 0: { ends: 'log:host db:juju-info' }, 1: { ends: 'ntp:host db:juju-info' } },
        remote: { 0: { 'log/0': 1 } },
      },
      '',
    ],
  ]);
});

describe('a relation ends', () => {
  const unit = { relations: { 0: ['web/10', 'web/2'] } };
  const leaving = 'departed(web/2) departed(web/10) broken(sql)';
  specify([
    ['by its removal', { unit, relations: { 0: { ...web, removal: graceful } } }, leaving],
    ['by force, within the grace', { unit, relations: { 0: { ...web, removal: inGrace } } }, leaving],
    [
      'with the other application',
      { unit, applications: { web: { removal: graceful } }, relations: { 0: web } },
      leaving,
    ],
    ['by being suspended', { unit, relations: { 0: { ...web, suspended: '' } } }, leaving],
    ['before the unit entered it', { relations: { 0: { ...web, removal: graceful } } }, ''],
    [
      'without broken, between peers',
      { unit: { relations: { 0: ['db/1'] } }, relations: { 0: { ...peers, removal: graceful } } },
      'departed(db/1)',
    ],
    [
      'and the next one on its peer endpoint waits until the unit has been taken out of it',
      { unit: { relations: { 0: ['db/1'] } }, relations: { 0: { ...peers, removal: graceful }, 1: peers } },
      'departed(db/1)',
    ],
  ]);
});

describe('a unit is removed', () => {
  const dying = { removal: graceful };
  specify([
    ['by itself', { unit: dying }, 'stop remove'],
    ['by force, within the grace', { unit: { removal: inGrace } }, 'stop remove'],
    ['with its application', { applications: { db: dying } }, 'stop remove'],
    ['with its machine', { machines: { 0: { removal: inGrace } } }, 'stop remove'],
    ['with its principal', { units: { 'host/0': dying }, unit: { principal: 'host/0' } }, 'stop remove'],
    ['with its model', dying, 'stop remove'],
    ['before start', { unit: { ...dying, phase: 'installed' } }, 'remove'],
    ['before install', { unit: { ...dying, ...fresh, storage: unattached } }, ''],
    [
      'before install, after its storage was attached',
      { unit: { ...dying, ...fresh, storage: attached } },
      'storage-detaching(data/0)',
    ],
    [
      'with storage and relations',
      {
        unit: { ...dying, storage: attached, relations: { 0: ['db/1'], 1: ['web/0', 'web/1'] } },
        relations: { 0: peers, 1: web },
      },
      'storage-detaching(data/0) departed(db/1) departed(web/0) departed(web/1) broken(sql) stop remove',
    ],
    [
      'between joined and changed',
      {
        unit: { ...dying, storage: attached, relations: { 0: { seen: { 'web/0': JUST_JOINED } } } },
        relations: { 0: web },
      },
      'changed(web/0) storage-detaching(data/0) departed(web/0) broken(sql) stop remove',
    ],
    [
      'and hears of no new config, leadership or relation',
      { unit: dying, applications: { db: { leader: 'db/0', configVersion: 2 } }, relations: { 0: web } },
      'stop remove',
    ],
  ]);
});

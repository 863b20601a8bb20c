// What users do. Each picks its target from what exists at that instant, and gives no promise if there is none.

import { ApiError } from '../../shared/contract/api/client.ts';
import { hashToken, newToken } from '../../shared/contract/api/token.ts';
import { applicationOf } from '../../shared/contract/names.ts';
import { MINUTE, SECOND } from '../../shared/contract/text/duration.ts';
import { checkOrdered, checkStored } from './checks/writes.ts';
import { CHARMS, OPTIONS, secretContent } from './world/charms.ts';
import { reviseCharm } from './world/revisions.ts';

/** As docs/teardown.md promises them. */
const [HOOKS_GRACE, CLOUD_GRACE, FORCED_DESTROY_TIMEOUT] = [MINUTE, 10 * SECOND, 10 * MINUTE];

/** One user's command. */
export class User {
  constructor(world, dice) {
    Object.assign(this, { world, dice });
  }

  /** Every model that has not been removed, with its site. */
  get places() {
    return this.world.sites.flatMap((site) =>
      site.records.models.filter(({ outcome }) => !outcome).map((model) => ({ site, model })),
    );
  }

  /** One record of a kind, from any model. */
  find(kind: string, accept = () => true) {
    const all = this.places.flatMap((place) =>
      [...place.model.of(kind)].map(([id, record]) => ({ ...place, id, record })),
    );
    return this.dice.pick(all.filter(accept));
  }

  /** Gives nothing when it is refused or gets no answer. */
  async call({ site, model }, route: string, input = {}) {
    const shown = JSON.stringify(input, (key, value) =>
      UNSHOWN.includes(key) || value === false ? undefined : value,
    );
    const line = this.world.note(`${site.name}${model ? `:${model.record.name}` : ''} ${route} ${shown}`);
    try {
      const reply = await site.client.call(route, model ? { model: model.uuid, ...input } : input);
      this.world.tally.count(route);
      return reply;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      this.world.trace[line] += ` -> ${error.message}`;
    }
  }
}

const UNSHOWN = [
  'offer',
  'charm',
  'upload',
  'sha256',
  'size',
  'content',
  'token',
  'tokenHash',
  'consumer',
  'controller',
];

/** Runs `act` on one record of the kind, if there is any. */
const on =
  (kind, act, accept = undefined) =>
  (user) => {
    const target = user.find(kind, accept);
    return target && act(user, target);
  };

const inModel = (act) => on('model', act);
const isPrincipal = ({ record }) => !record.subordinate && !record.principal;
const isOffered = ({ record }) => record.link?.side === 'offering';

async function upload(user, place) {
  const reply = await user.call(place, 'startUpload', {
    sha256: user.dice.bytes(32).toString('hex'),
    size: 1,
  });
  if (reply) place.site.blobs.add(reply.url);
  return reply?.id;
}

function placement({ dice }, { model }) {
  const machine = dice.chance(0.4) ? dice.pick(model.of('machine').keys()) : undefined;
  return machine === undefined ? [] : [machine];
}

const deploy = (name) => (user) => {
  const free = user.places.filter(
    ({ model }) => !model.of('application').has(name) || model.of('application').get(name).removal,
  );
  const place = free.find(({ model }) => model.of('application').size === 0) ?? user.dice.pick(free);
  return place && deployInto(user, place, name);
};

/** `spare` exists only between `create-pool` and `remove-pool`. */
const anyPool = ({ dice }) =>
  dice.chance(0.25) ? dice.pick(['rootfs', 'rootfs', 'tmpfs', 'spare']) : undefined;

async function deployInto(user, place, name) {
  const charm = CHARMS[name];
  // Now and then it is more than one transaction holds.
  const isLarge = charm.storage.length > 0 && user.dice.chance(0.005);
  const sizes = charm.subordinate
    ? {}
    : { units: isLarge ? 8 : user.dice.pick([1, 1, 2]), to: placement(user, place) };
  const storage = charm.storage.map((store) => ({
    name: store.name,
    pool: anyPool(user),
    count: isLarge ? 3 : user.dice.between(0, 1),
  }));
  const id = await upload(user, place);
  const reply = id && (await user.call(place, 'deploy', { name, upload: id, charm, storage, ...sizes }));
  for (const unit of reply?.units ?? []) checkOrdered(place.site, place.model, unit);
}

function forceFlags({ dice }) {
  const force = dice.chance(0.5);
  return { force, noWait: force && dice.chance(0.5) };
}

/** The API's name for a kind of entity is not always that of its record. */
const remove = (kind, choose = () => ({}), accept = undefined) =>
  on(
    kind,
    async (user, target) => {
      const { site, model, id, record } = target;
      const [flags, choices] = [forceFlags(user), choose(user.dice)];
      model.askedToRemove.add(`${kind} ${id}`);
      if (choices.destroyStorage || choices.choice === 'destroy')
        model.askedToDestroyData.add(`${kind} ${id}`);
      const named = {
        kind: kind === 'proxy' ? 'saas' : kind,
        id: kind === 'relation' ? Number(id) : id,
        ...choices,
      };
      const reply = await user.call(target, 'remove', { target: named, ...flags });
      if (!reply) return;
      checkStored(site, model, `${kind} ${id} ${reply.removal}`);
      if (choices.keepInstance || choices.choice === 'release') model.kept.add(record.resource);
      if (flags.force && model.of(kind).get(id)?.removal?.requests.includes(reply.removal))
        site.deadlines.expect(model, kind, id, Date.now() + (flags.noWait ? 0 : HOOKS_GRACE) + CLOUD_GRACE);
    },
    accept,
  );

const withData = (dice) => ({ destroyStorage: dice.chance(0.4) });

export async function destroyModel(user, place) {
  const { site, model } = place;
  const flags = forceFlags(user);
  const timeoutMs = user.dice.pick([undefined, flags.force ? 0 : SECOND, 20 * SECOND, 2 * MINUTE]);
  const storage = model.record.destruction ? undefined : user.dice.pick(['destroy', 'release']);
  model.askedToRemove.add(`model ${model.uuid}`);
  if (storage === 'destroy') model.askedToDestroyData.add(`model ${model.uuid}`);
  if (!(await user.call(place, 'destroyModel', { ...flags, timeoutMs, storage }))) return;
  checkStored(site, model, `model ${model.uuid} ${model.record.destruction?.removal.requests[0]}`);
  if (flags.force && !model.outcome?.purged)
    site.deadlines.expect(model, 'model', model.uuid, Date.now() + (timeoutMs ?? FORCED_DESTROY_TIMEOUT));
}

function consume(user, offer) {
  const others = user.places.filter(({ model }) => model !== offer.model);
  const place =
    user.dice.pick(others.filter(({ model }) => model.of('application').has('web'))) ??
    user.dice.pick(others);
  return place && consumeInto(user, offer, place);
}

async function consumeInto(user, offer, place) {
  const { site, model } = place;
  const [token, name] = [newToken(), user.dice.pick(['remote', 'remote', 'spare'])];
  const consumer = {
    controllerUuid: site.uuid,
    controller: site.name,
    model: model.record.name,
    modelUuid: model.uuid,
    saas: name,
  };
  const admitted = await user.call(offer, 'addConsumer', {
    offer: offer.id,
    tokenHash: hashToken(token),
    consumer,
  });
  if (!admitted) return;
  const controller = { uuid: offer.site.uuid, name: offer.site.name, url: offer.site.url };
  const integrate = model.of('application').has('web') ? ['web', name] : undefined;
  await user.call(place, 'consume', {
    name,
    controller,
    offer: admitted.offer,
    consumer: admitted.id,
    token,
    integrate,
  });
}

function integrate(user) {
  const pairs = [
    ['web', 'db'],
    ['web', 'remote'],
    ['web', 'spare'],
    ['logger', 'web'],
    ['logger', 'db'],
  ];
  const choices = user.places.flatMap((place) => {
    const exists = (name) => place.model.of('application').has(name) || place.model.of('proxy').has(name);
    return pairs.filter((pair) => pair.every(exists)).map((endpoints) => ({ place, endpoints }));
  });
  const { place, endpoints } = user.dice.pick(choices) ?? {};
  return place && user.call(place, 'integrate', { endpoints });
}

async function refresh(user, target) {
  const id = await upload(user, target);
  const charm = { upload: id, description: reviseCharm(user.dice, target.id), origin: { source: 'local' } };
  const { endpoints, storage } = charm.description;
  user.world.detail(`${target.id} is to have ${JSON.stringify({ endpoints, storage })}`);
  if (id)
    await user.call(target, 'refresh', { application: target.id, charm, forceUnits: user.dice.chance(0.3) });
}

const onLeftover = (act) => (user) => {
  const all = user.world.sites.flatMap((site) =>
    site.records.models.flatMap((model) => model.all('resource').map((record) => ({ site, model, record }))),
  );
  const target = user.dice.pick(all.filter(({ record }) => record.leftoverSince !== undefined));
  return target && act(user, target);
};

const onSecret = (act) => on('secret', act, ({ record }) => record.owner.kind === 'model');

export const BUILDING = {
  'add-model'(user) {
    const count = (site) => user.places.filter((place) => place.site === site).length;
    const [emptier, fuller] = user.world.sites.toSorted((left, right) => count(left) - count(right));
    const site = user.dice.chance(0.85) ? emptier : fuller;
    const name = user.places.some((place) => place.site === site && place.model.record.name === 'one')
      ? 'two'
      : 'one';
    const config = { 'update-status-hook-interval': user.dice.pick(['5m', '720h', '720h']) };
    return user.call({ site }, 'addModel', { name, cloud: user.dice.pick(['prompt', 'lagging']), config });
  },
  'deploy-db': deploy('db'),
  'deploy-web': deploy('web'),
  'deploy-logger': deploy('logger'),
  integrate,
  offer: on(
    'application',
    (user, target) => user.call(target, 'addOffer', { application: 'db', endpoints: ['sql'] }),
    ({ id }) => id === 'db',
  ),
  consume: on('offer', consume),
  'add-unit': on(
    'application',
    async (user, target) => {
      const reply = await user.call(target, 'addUnits', {
        application: target.id,
        to: placement(user, target),
      });
      for (const unit of reply?.units ?? []) checkOrdered(target.site, target.model, unit);
    },
    isPrincipal,
  ),
  'add-machine': inModel((user, place) => user.call(place, 'addMachines')),
  'add-storage': on(
    'unit',
    (user, target) =>
      user.call(target, 'addStorage', { unit: target.id, storage: [{ name: 'data', pool: anyPool(user) }] }),
    ({ id }) => applicationOf(id) === 'db',
  ),
  'create-pool': inModel((user, place) => user.call(place, 'createStoragePool', { pool: 'spare' })),
  'add-secret': inModel((user, place) =>
    user.call(place, 'addSecret', { name: user.world.newStamp(), content: secretContent(place.site) }),
  ),
};

export const CHANGING = {
  config: on('application', async (user, target) => {
    const set = async (option) => {
      const stamp = user.world.newStamp();
      if (await user.call(target, 'setConfig', { application: target.id, set: { [option]: stamp } }))
        checkStored(target.site, target.model, `config ${target.id} ${stamp}`);
    };
    await Promise.all(OPTIONS.slice(user.dice.between(0, 2)).map(set));
  }),
  refresh: on('application', refresh),
  // The second comes while the units are still following the first.
  'refresh-twice': on('application', async (user, target) => {
    await refresh(user, target);
    await user.world.clock.sleep(user.dice.anyScale(1, 20 * SECOND));
    await refresh(user, target);
  }),
  'attach-storage': on(
    'storage',
    (user, target) => {
      const unit = user.dice.pick(
        [...target.model.of('unit').keys()].filter((name) => applicationOf(name) === 'db'),
      );
      return unit && user.call(target, 'attachStorage', { unit, storage: target.id });
    },
    ({ record }) => !record.unit,
  ),
  'detach-storage': on('storage', (user, target) =>
    user.call(target, 'detachStorage', { storage: target.id, ...forceFlags(user) }),
  ),
  'update-secret': onSecret((user, target) =>
    user.call(target, 'updateSecret', {
      secret: target.record.id,
      content: secretContent(target.site),
      autoPrune: user.dice.chance(0.5),
    }),
  ),
  'grant-secret': onSecret((user, target) =>
    user.call(target, user.dice.pick(['grantSecret', 'grantSecret', 'revokeSecret']), {
      secret: target.record.id,
      applications: [user.dice.pick(target.model.of('application').keys()) ?? 'db'],
    }),
  ),
  run: on('unit', (user, target) => user.call(target, 'runAction', { units: [target.id], action: 'backup' })),
  exec: inModel((user, place) => user.call(place, 'runCommand', { command: 'true', machines: 'all' })),
  'cancel-task': on('operation', (user, target) =>
    user.call(target, 'cancelTask', { task: target.record.id + 1 }),
  ),
  resolved: on(
    'unit',
    (user, target) => user.call(target, 'resolveUnit', { unit: target.id, retry: user.dice.chance(0.5) }),
    ({ record }) => record.failure,
  ),
  suspend: on(
    'relation',
    (user, target) =>
      user.call(target, target.record.suspended === undefined ? 'suspendRelation' : 'resumeRelation', {
        relation: target.id,
      }),
    isOffered,
  ),
  status: inModel((user, place) => user.call(place, 'status')),
  why: inModel((user, place) => user.call(place, 'why')),
};

export const REMOVING = {
  'remove-unit': remove('unit', withData, isPrincipal),
  'remove-application': remove('application', withData),
  'remove-machine': remove('machine', (dice) => ({ keepInstance: dice.chance(0.2) })),
  'remove-relation': remove(
    'relation',
    undefined,
    ({ record }) => record.provider.role !== 'peer' || record.removal,
  ),
  'remove-storage': remove('storage', (dice) => ({ choice: dice.pick(['destroy', 'release']) })),
  'remove-pool': on('storage-pool', (user, target) =>
    user.call(target, 'removeStoragePool', { pool: target.id }),
  ),
  'remove-offer': remove('offer'),
  'remove-saas': remove('proxy'),
  'remove-secret': onSecret((user, target) =>
    user.call(target, 'removeSecret', { secret: target.record.id }),
  ),
  'destroy-model': inModel(destroyModel),
  'retry-leftover': onLeftover((user, { site, record }) =>
    user.call({ site }, 'retryLeftover', { id: record.id }),
  ),
  'forget-leftover': onLeftover((user, { site, model, record }) => {
    model.forgotten.add(record.id);
    return user.call({ site }, 'forgetLeftover', { id: record.id });
  }),
};

export const OPERATIONS = { ...BUILDING, ...CHANGING, ...REMOVING };

// Three charms, and what their hooks write.

import { newSecretId, parseSecretUri } from '../../../shared/contract/values/secret-uri.ts';

export const endpoint = (name, role, protocol = name, scope = 'global') => ({
  name,
  role,
  interface: protocol,
  scope,
});

export const store = (name, minimumCount, maximumCount) => ({
  name,
  type: 'filesystem',
  minimumCount,
  maximumCount,
  shared: false,
});

export const OPTIONS = ['first', 'second', 'third'];

const charm = (name, endpoints, storage = []) => ({
  name,
  subordinate: endpoints.some(({ scope }) => scope === 'container'),
  endpoints,
  storage,
  containers: [],
  options: Object.fromEntries(OPTIONS.map((option) => [option, { type: 'string' }])),
  actions: { backup: { description: '', parallel: false, schema: { type: 'object' } } },
});

export const CHARMS = {
  db: charm('db', [endpoint('sql', 'provider'), endpoint('cluster', 'peer')], [store('data', 0, 3)]),
  web: charm('web', [endpoint('sql', 'requirer')]),
  logger: charm('logger', [endpoint('host', 'requirer', 'juju-info', 'container')]),
};

export function secretContent(site) {
  return { password: btoa(site.world.newStamp()) };
}

/** Each value that it writes is a stamp, which no other write has. */
export async function playHook(site, running) {
  const { unit, run, hook, call } = running;
  const { dice, newStamp } = site.world;
  if (site.faults.strikes('hook-fails')) return { outcome: 'failed', cause: 'it broke', output: [] };
  const writes = { bags: [], state: { stamp: newStamp() } };
  const secrets = await playSecrets(site, running);
  if (secrets) writes.secrets = { changes: [], tracking: [], ...secrets };
  // An answer to every change would never end.
  const speaks = !/-relation-changed$/.test(hook.name) && dice.chance(0.3);
  const relation = hook.relations.find(({ id }) => id === hook.relationId) ?? dice.pick(hook.relations);
  const granted = secrets?.changes?.find(({ access }) => access);
  if (relation && (speaks || granted)) {
    const owner = hook.leader && !granted && dice.chance(0.5) ? 'application' : 'unit';
    const data = {
      stamp: newStamp(),
      ...(granted && { secret: `secret://${hook.model.uuid}/${granted.id}` }),
    };
    writes.bags.push({ relationId: relation.id, owner, data });
  }
  if (hook.name === 'start') {
    if (dice.chance(0.3))
      await call('setStatus', { unit, run, application: hook.leader, status: 'active', message: '' });
    if (dice.chance(0.1) && hook.storageNames.includes('data')) writes.addStorage = { data: 1 };
  }
  if (hook.leader && dice.chance(0.03))
    await call('setLeaderSettings', { unit, run, changes: { stamp: newStamp() } });
  if (dice.chance(0.03)) {
    const line = {
      time: new Date(Date.now()).toISOString(),
      level: 'INFO',
      unit,
      source: hook.name,
      message: 'ran',
    };
    await call('shipLog', { batch: dice.uuid(), lines: [line] });
  }
  return { outcome: 'succeeded', writes };
}

/** Shares secrets over relations, tracks those that it is shown, and renews and prunes its own. */
async function playSecrets(site, { unit, run, hook, call }) {
  const { dice } = site.world;
  const relation = hook.relations.find(({ id }) => id === hook.relationId);
  if (hook.name.endsWith('-relation-created') && dice.chance(0.3)) {
    const create = hook.leader && dice.chance(0.5) ? 'application' : 'unit';
    const access = [{ action: 'grant', relationId: relation.id }];
    return { changes: [{ id: newSecretId(), create, content: secretContent(site), access }] };
  }
  if (hook.name === 'config-changed' && dice.chance(0.3)) {
    const { owned = [] } = (await call('readSecretIndex', { unit, run })) ?? {};
    const { id } = dice.pick(owned.filter(({ owner }) => owner === 'unit' || hook.leader)) ?? {};
    return (
      id && { changes: [{ id, ...(dice.chance(0.2) ? { remove: true } : { content: secretContent(site) }) }] }
    );
  }
  const uri = hook.secret?.uri ?? relation?.bags[hook.remoteUnit]?.secret;
  if (!uri) return undefined;
  const { id, source } = parseSecretUri(uri);
  if (hook.name === 'secret-remove') return { changes: [{ id, removeRevisions: [hook.secret.revision] }] };
  const read = await call('readSecret', { unit, run, id, source });
  if (read) site.world.tally.count('secrets read');
  return read && { tracking: [{ id, source, revision: read.revision }] };
}

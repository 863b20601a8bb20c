// The later revisions of the three charms, which a refresh takes. Many are ones that the controller must refuse.

import { CHARMS, endpoint, store } from './charms.ts';

const without = (things, name) => things.filter((thing) => thing.name !== name);
const putting = (things, thing) => [...without(things, thing.name), thing];
const withEndpoint = (added) => (charm) => ({ endpoints: putting(charm.endpoints, added) });
const withStore = (added) => (charm) => ({ storage: putting(charm.storage, added) });

/** The one that is not a peer endpoint comes first. */
const changeMain =
  (change) =>
  ({ endpoints: [main, ...rest] }) => ({ endpoints: [{ ...main, ...change }, ...rest] });

const dropPeer = (charm) => ({ endpoints: without(charm.endpoints, 'cluster') });

const EDITS = [
  (charm) => ({ endpoints: putting(dropPeer(charm).endpoints, endpoint('ring', 'peer')) }),
  withEndpoint(endpoint('cluster', 'peer')),
  withEndpoint(endpoint('ring', 'peer')),
  withEndpoint(endpoint('cluster', 'peer', 'gossip')),
  withEndpoint(endpoint('cluster', 'provider', 'sql')),
  changeMain({ name: 'renamed' }),
  changeMain({ interface: 'other' }),
  changeMain({ scope: 'container' }),
  changeMain({ limit: 1 }),
  (charm) => ({ storage: without(charm.storage, 'data') }),
  withStore(store('data', 1, 3)),
  withStore(store('data', 0, 1)),
  withStore(store('logs', 1, 1)),
  ({ options: { third, ...options } }) => ({ options }),
  ({ options }) => ({ options: { ...options, second: { type: 'int' } } }),
  ({ options }) => ({ options: { ...options, fourth: { type: 'boolean', default: true } } }),
  () => ({ resources: [{ name: 'site', type: 'file', filename: 'site.tgz' }] }),
];

/** Each starts from the first revision, so a later refresh also undoes what an earlier one did. */
export function reviseCharm(dice, name: string) {
  const charm = { ...CHARMS[name] };
  // Of all changes, only this one starts a removal.
  if (dice.chance(0.4)) Object.assign(charm, dropPeer(charm));
  for (let left = dice.pick([0, 1, 1, 2]); left > 0; left--) Object.assign(charm, dice.pick(EDITS)(charm));
  return charm;
}

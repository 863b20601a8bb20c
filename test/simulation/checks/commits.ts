import { checkCharms } from './charms.ts';
import { checkOwners, noteHolders } from './cloud.ts';
import { checkTakeover, noteBirth } from './leaders.ts';
import { checkParents } from './parents.ts';
import { checkChange } from './writes.ts';

const STRUCTURE = new Set([
  'model',
  'application',
  'unit',
  'machine',
  'relation',
  'storage',
  'resource',
  'leader',
  'offer',
  'offer-consumer',
  'proxy',
  'order',
]);

/** Runs at every commit, before anything else can. */
export function checkCommit(site, changes) {
  const restructured = new Set();
  for (const change of changes) {
    const { model, kind, id, after } = change;
    if (site.world.verbose)
      site.world.detail(`${site.name}:${model.record?.name} ${kind} ${id} = ${JSON.stringify(after)}`);
    checkChange(site, change);
    checkTakeover(site, change);
    noteHolders(change);
    noteBirth(change);
    site.deadlines.follow(change);
    if (STRUCTURE.has(kind)) restructured.add(model);
  }
  for (const model of restructured) {
    checkParents(site, model);
    checkOwners(site, model);
    checkCharms(site, model);
  }
}

import { formatDuration, MINUTE, SECOND } from '../../../shared/contract/text/duration.ts';
import { WaitGraph } from '../../../shared/features/teardown/wait-graph.ts';
import { dyingEntities } from '../../../shared/records/state/lineage.ts';
import { observeModel } from '../../../shared/records/state/state.ts';
import { RECOVERY } from './deadlines.ts';
import { ENTITIES } from './parents.ts';

const SWEEP = MINUTE;
const INTERVAL = 20 * SECOND;

/**
 * No blocker tree ends in `waiting` for longer than a sweep. Such an end names no cause, so either the controller has
 * missed a step that it could take, or `why` has missed what stops it. `context` reads the table with no delay or fault.
 */
export async function watchBlockers(site, context) {
  const { clock, tally } = site.world;
  for (let firstSeen = new Map(); ; ) {
    await clock.sleep(INTERVAL);
    const stillThere = new Map();
    for (const model of site.records.models.filter(isRemovingSomething)) {
      for (const { entity, message, since } of looseEnds(await observeModel(context, model.record))) {
        const key = `${model.uuid} ${entity.kind} ${entity.id} ${since}`;
        stillThere.set(key, firstSeen.get(key) ?? clock.now);
        const lasted = clock.now - stillThere.get(key);
        if (lasted > SWEEP && clock.now > site.faults.disturbedAt + RECOVERY)
          site.world.fail(
            'blockers',
            `in ${site.name}:${model.record.name}, ${entity.kind} ${entity.id} has said only "${message}" for ${formatDuration(lasted)}`,
          );
      }
      tally.count('blocker trees read');
    }
    firstSeen = stillThere;
  }
}

function isRemovingSomething(model) {
  if (!model.record || model.outcome) return false;
  const isDetaching = ({ storage }) => Object.values(storage).some(({ detaching }) => detaching);
  return (
    model.record.destruction ||
    ENTITIES.some((kind) => model.all(kind).some(({ removal }) => removal)) ||
    model.all('unit').some(isDetaching)
  );
}

/** Of the whole model's trees, and of the tree that `why ENTITY` gives for each thing that is dying. */
function looseEnds(seen) {
  const graph = new WaitGraph(seen);
  const nodes = new Set([
    ...graph.roots(),
    ...graph.roots(dyingEntities(seen.state).map(({ entity }) => entity)),
  ]);
  for (const node of nodes) for (const next of node.waitsFor) nodes.add(next);
  return [...nodes].flatMap(({ blocker, waitsFor }) =>
    blocker.reason === 'waiting' && waitsFor.length === 0 ? [blocker] : [],
  );
}

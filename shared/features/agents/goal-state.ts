import type { Output } from '../../contract/api/routes/index.ts';
import { own } from '../../contract/lists.ts';
import { applicationOf } from '../../contract/names.ts';
import { isoTime } from '../../contract/text/words.ts';
import { isPeer } from '../../contract/values/endpoints.ts';
import type { Change } from '../../kernel/change.ts';
import { applications, unitOrders } from '../../records/entities/application.ts';
import { describeRelation, endsFor, type Relation } from '../../records/entities/relation.ts';
import { saases, saasUrl } from '../../records/entities/saas.ts';
import { type Unit, units } from '../../records/entities/unit.ts';
import { applicationRemoval, relationRemoval, unitRemoval } from '../../records/state/lineage.ts';
import { relationsOf } from '../../records/state/lookups.ts';
import { emptyState, type ModelState } from '../../records/state/state.ts';
import { workloadStatus } from '../status/unit-status.ts';

type GoalState = Output<'goalState'>;
type Goals = GoalState['units'];

/** The units that the unit's application and those related to it have, or are about to have. */
export async function readGoalState(change: Change, state: ModelState, unit: Unit): Promise<GoalState> {
  const related = relationsOf(state, unit).filter((relation) => !isPeer(relation));
  const relations: GoalState['relations'] = {};
  for (const relation of related) {
    const { endpoint } = endsFor(relation, unit.name).own;
    const earlier = own(relations, endpoint);
    relations[endpoint] = { ...earlier, ...(await relationGoals(change, state, unit, relation)) };
  }
  return { units: await unitGoals(change, state, unit, applicationOf(unit.name)), relations };
}

/** As in Juju, another model's application is named by its offer and lists no units, and a consumer is left out. */
async function relationGoals(
  change: Change,
  state: ModelState,
  unit: Unit,
  relation: Relation,
): Promise<Goals> {
  const { link } = relation;
  if (link?.side === 'offering') return {};
  const saas = link && (await change.get(saases.key(state.model.uuid, link.saas)));
  const removal = relationRemoval(state, relation) ?? saas?.removal;
  const status = removal ? 'broken' : (describeRelation(relation, false).status ?? 'joined');
  // A relation's record has no timestamp, so `since` is now unless it is dying.
  const goal = { status, since: isoTime(removal?.since ?? change.now) };
  if (link) return saas ? { [saasUrl(saas)]: goal } : {};
  const { application } = endsFor(relation, unit.name).remote;
  return { [application]: goal, ...(await unitGoals(change, state, unit, application)) };
}

async function unitGoals(
  change: Change,
  known: ModelState,
  asker: Unit,
  application: string,
): Promise<Goals> {
  const { model } = known;
  // Orders for units that are still to be made are read first, so one that is filled between the reads shows as units.
  const orders = await change.list(unitOrders.range(model.uuid));
  const members = await change.list(units.range(model.uuid, `${application}/`));
  const { createdAt = change.now } = (await change.get(applications.key(model.uuid, application))) ?? {};
  // This state has no machines or heartbeats, so no agent looks lost and each unit shows what it last reported.
  const state = { ...emptyState(model), applications: known.applications };
  const seen = { state, settings: change.context.settings, now: change.now };
  const ordered = orders
    .filter((order) => order.application === application && !applicationRemoval(known, application))
    .flatMap(({ next, count }) =>
      Array.from({ length: count }, (_, index) => `${application}/${next + index}`),
    )
    .map((name) => [name, { status: 'waiting', since: isoTime(createdAt) }]);
  const made = members
    .filter(({ principal }) => principal === undefined || principal === (asker.principal ?? asker.name))
    .map((unit) => {
      const { current, since } = workloadStatus(seen, unit);
      return [unit.name, { status: unitRemoval(known, unit) ? 'dying' : current, since }];
    });
  return Object.fromEntries([...ordered, ...made]);
}

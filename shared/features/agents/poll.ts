import * as z from 'zod';
import type { Parsed } from '../../contract/api/routes/index.ts';
import type { PolledUnit, PollReply } from '../../contract/api/schemas/hook.ts';
import type { PolledTask } from '../../contract/api/schemas/polled-task.ts';
import { applicationOf } from '../../contract/names.ts';
import { parseJson } from '../../contract/text/json.ts';
import { Change, transact } from '../../kernel/change.ts';
import { digestOf } from '../../kernel/digest.ts';
import { controllerUuid } from '../../kernel/identity.ts';
import type { ItemKey } from '../../kernel/store/store.ts';
import { type Machine, machines, presences } from '../../records/entities/machine.ts';
import { type Model, models } from '../../records/entities/model.ts';
import type { AgentToken } from '../../records/entities/token.ts';
import { units } from '../../records/entities/unit.ts';
import { loadSurroundings, type Surroundings } from '../../records/state/surroundings.ts';
import { charmOf } from '../../records/state/unit-charm.ts';
import type { ApiContext } from '../context.ts';
import { failIfOverdue } from '../hooks/outcome.ts';
import { adoptCharmIfStuck } from '../hooks/upgrade.ts';
import { volumesToDiscard } from '../hosts/agent-requests.ts';
import { leadOrFollow, promisedLease, type Role } from '../leadership/leadership.ts';
import { polledTasks } from '../tasks/queue.ts';
import { paceOf, paceOfRole } from '../wake-ups/pace.ts';
import { fromHints, keyHints, toHints } from './key-hints.ts';
import { renewPresence } from './presence.ts';
import { revisionOf } from './revision.ts';

/** A poll's cursor: the keys that the last poll read, and when their records last changed, which sets the pace. */
const cursorContent = z.object({ keys: keyHints, digest: z.string(), changedAt: z.number() });

const HINTED_KEYS = 800;

type Request = Parsed<'poll'>;

interface WatchedUnit {
  unit: PolledUnit;
  role: Role;
  keys: ItemKey[];
}

/** A quiet poll is three calls to the table: the token, the heartbeat, and one read of all that it watches. */
export async function poll(context: ApiContext, agent: AgentToken, request: Request): Promise<PollReply> {
  if (agent.tombstone) {
    const discard = await volumesToDiscard(new Change(context), agent);
    const { keepInstance } = agent.tombstone;
    return { state: 'removed', ...(await identityOf(context, agent)), keepInstance, discard };
  }
  await renewPresence(context, agent, request);
  return transact(context, (change) => answerPoll(context, change, agent, request));
}

/** The caller must just have renewed the agent's presence. */
export async function answerPoll(
  context: ApiContext,
  change: Change,
  agent: AgentToken,
  { cursor, listening = false }: Request,
): Promise<PollReply> {
  change.actor = agent.machine;
  const previous = cursor === undefined ? undefined : cursorContent.safeParse(parseJson(cursor)).data;
  const [model, machine, discard] = await Promise.all([
    change.get(models.key(agent.model)),
    change.get(machines.key(agent.model, agent.machine)),
    volumesToDiscard(change, agent),
    change.prefetch(fromHints(agent.model, previous?.keys)),
  ]);
  const { watched, tasks } =
    model && machine ? await watchMachine(change, model, machine) : { watched: [], tasks: [] };

  const { settings } = context;
  const digest = digestOf([watched.map(({ unit }) => unit.revision), tasks]);
  const changedAt = previous?.digest === digest ? previous.changedAt : change.now;
  const keys = toHints(
    agent.model,
    watched.flatMap((each) => each.keys),
    HINTED_KEYS,
  );
  return {
    state: 'active',
    ...(await identityOf(context, agent)),
    cursor: JSON.stringify({ keys, digest, changedAt }),
    pollInMs: Math.min(
      paceOf(settings, listening, change.now - changedAt),
      ...watched.map(({ role }) => paceOfRole(settings, listening, role, change.now)),
    ),
    leaseMs: promisedLease(settings),
    socketUrl: socketUrlOf(context),
    units: watched.map(({ unit }) => unit),
    tasks,
    discard,
    keepInstance: machine?.removal?.keepInstance,
  };
}

async function identityOf(
  context: ApiContext,
  { model, machine }: AgentToken,
): Promise<Pick<PollReply, 'controllerUuid' | 'modelUuid' | 'machine'>> {
  return { controllerUuid: await controllerUuid(context), modelUuid: model, machine };
}

/** A socket on the API's host is given as a path, so that it works at whatever address the agent reaches that host. */
function socketUrlOf({ socketUrl, apiUrl }: ApiContext): string | undefined {
  if (socketUrl === undefined) return undefined;
  const { host, pathname } = new URL(socketUrl);
  return host === new URL(apiUrl).host ? pathname : socketUrl;
}

async function watchMachine(
  change: Change,
  model: Model,
  machine: Machine,
): Promise<{ watched: WatchedUnit[]; tasks: PolledTask[] }> {
  const read = await Promise.all(machine.units.map((name) => readUnit(change, model, name)));
  const found = read.filter((surroundings) => surroundings !== undefined);
  const watched: WatchedUnit[] = [];
  // One unit at a time, or two units of one application could each find the leadership free and claim it.
  for (const surroundings of found) watched.push(...(await watchUnit(change, surroundings)));
  return {
    watched,
    tasks: polledTasks(
      machine,
      found.map(({ unit }) => unit),
    ),
  };
}

async function readUnit(change: Change, model: Model, name: string): Promise<Surroundings | undefined> {
  const unit = await change.get(units.key(model.uuid, name));
  const surroundings = unit && (await loadSurroundings(change, model, unit));
  await change.prefetch(surroundings?.keys ?? []);
  return surroundings;
}

async function watchUnit(change: Change, surroundings: Surroundings): Promise<WatchedUnit[]> {
  const { unit, state, keys } = surroundings;
  const application = state.applications.get(applicationOf(unit.name));
  if (!application) return [];
  await failIfOverdue(change, state.model, unit);
  await adoptCharmIfStuck(change, state, unit);
  const role = await leadOrFollow(change, state, unit);
  const revision = revisionOf(change, surroundings, role.leads);
  const { sha256, size } = charmOf(application, unit);
  // A follower also reads the leader's heartbeat, to take over when it lapses. That is no part of the revision.
  const incumbent = state.leaders.get(application.name);
  const lease =
    role.leads || incumbent?.unit === undefined ? [] : [presences.key(state.model.uuid, incumbent.machine)];
  const storage = Object.keys(unit.storage);
  const polled = {
    name: unit.name,
    revision,
    charm: { sha256, size },
    leader: role.leads,
    storage: storage.length > 0 ? storage : undefined,
    run: unit.run?.id,
  };
  return [{ unit: polled, role, keys: [...keys, ...lease] }];
}

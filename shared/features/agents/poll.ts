import * as z from 'zod';
import type { Parsed } from '../../contract/api/routes/index.ts';
import type { PolledUnit, PollReply } from '../../contract/api/schemas/hook.ts';
import type { PolledTask } from '../../contract/api/schemas/polled-task.ts';
import { applicationOf } from '../../contract/names.ts';
import { parseJson } from '../../contract/text/json.ts';
import { Change, transact } from '../../kernel/change.ts';
import { digestOf } from '../../kernel/digest.ts';
import { controllerUuid } from '../../kernel/identity.ts';
import { type ItemKey, keyText } from '../../kernel/store/store.ts';
import { machines, presences } from '../../records/entities/machine.ts';
import { type Model, models } from '../../records/entities/model.ts';
import type { AgentToken } from '../../records/entities/token.ts';
import { units } from '../../records/entities/unit.ts';
import { loadSurroundings, type Surroundings } from '../../records/state/surroundings.ts';
import { charmOf } from '../../records/state/unit-charm.ts';
import type { ApiContext } from '../context.ts';
import { failIfOverdue } from '../hooks/outcome.ts';
import { withoutRoutineRuns } from '../hooks/update-status.ts';
import { adoptCharmIfStuck } from '../hooks/upgrade.ts';
import { volumesToDiscard } from '../hosts/agent-requests.ts';
import { claimIfFree } from '../leadership/leadership.ts';
import { polledTasks } from '../tasks/queue.ts';
import { paceOf } from '../wake-ups/pace.ts';
import { renewPresence } from './presence.ts';

/**
 * What a poll's cursor holds: the keys that the last poll read, so that this one can fetch them in one request, and
 * when their records last changed, which sets the pace. It is only a hint: a wrong one changes no unit's revision.
 */
const hint = z.object({
  keys: z
    .array(z.tuple([z.enum(['model', 'data', 'presence', 'resources']), z.string().min(1).max(200)]))
    .max(1000),
  digest: z.string(),
  changedAt: z.number(),
});
type Hint = z.infer<typeof hint>;

const HINTED_KEYS = 800;

/** A quiet poll is three calls to the table: the token, the heartbeat, and one read of all that it watches. */
export async function poll(
  context: ApiContext,
  agent: AgentToken,
  { cursor, listening = false }: Parsed<'poll'>,
): Promise<PollReply> {
  const identity = {
    controllerUuid: await controllerUuid(context),
    modelUuid: agent.model,
    machine: agent.machine,
  };
  if (agent.tombstone) {
    const discard = await volumesToDiscard(new Change(context), agent);
    return { state: 'removed', ...identity, keepInstance: agent.tombstone.keepInstance, discard };
  }
  const previous = cursor === undefined ? undefined : hint.safeParse(parseJson(cursor)).data;
  await renewPresence(context, agent, listening);
  const [watched, discard, machine] = await transact(context, (change) =>
    Promise.all([
      watchMachine(change, agent, previous),
      volumesToDiscard(change, agent),
      change.get(machines.key(agent.model, agent.machine)),
    ]),
  );

  const now = context.now();
  const digest = digestOf([watched.units.map(({ revision }) => revision), watched.tasks]);
  const changedAt = previous?.digest === digest ? previous.changedAt : now;
  const next = writeHint(agent.model, watched.keys, { digest, changedAt });
  return {
    state: 'active',
    ...identity,
    cursor: next,
    ...paceOf(context.settings, listening, now - changedAt),
    leaseMs: context.settings['agent-lost-after'],
    socketUrl: socketUrlOf(context),
    units: watched.units,
    tasks: watched.tasks,
    discard,
    keepInstance: machine?.removal?.keepInstance,
  };
}

/** A socket on the API's host is given as a path, so that it works at whatever address the agent reaches that host. */
function socketUrlOf({ socketUrl, apiUrl }: ApiContext): string | undefined {
  if (socketUrl === undefined) return undefined;
  const { host, pathname } = new URL(socketUrl);
  return host === new URL(apiUrl).host ? pathname : socketUrl;
}

async function watchMachine(
  change: Change,
  agent: AgentToken,
  previous: Hint | undefined,
): Promise<{ units: PolledUnit[]; tasks: PolledTask[]; keys: ItemKey[] }> {
  change.actor = agent.machine;
  const hinted = (previous?.keys ?? []).map(([partition, sk]) => ({ pk: `${partition}#${agent.model}`, sk }));
  const [model, machine] = await Promise.all([
    change.get(models.key(agent.model)),
    change.get(machines.key(agent.model, agent.machine)),
    change.prefetch(hinted),
  ]);
  if (!model || !machine) return { units: [], tasks: [], keys: [] };
  const read = await Promise.all(machine.units.map((name) => readUnit(change, model, name)));
  const watched: { unit: PolledUnit; keys: ItemKey[] }[] = [];
  // One unit at a time, or two units of one application could each find the leadership free and claim it.
  for (const surroundings of read)
    watched.push(...(surroundings ? await watchUnit(change, surroundings) : []));
  const tasks = polledTasks(
    machine,
    read.flatMap((surroundings) => surroundings?.unit ?? []),
  );
  return { units: watched.map(({ unit }) => unit), tasks, keys: watched.flatMap(({ keys }) => keys) };
}

async function readUnit(change: Change, model: Model, name: string): Promise<Surroundings | undefined> {
  const unit = await change.get(units.key(model.uuid, name));
  const surroundings = unit && (await loadSurroundings(change, model, unit));
  await change.prefetch(surroundings?.keys ?? []);
  return surroundings;
}

async function watchUnit(
  change: Change,
  { unit, state, keys }: Surroundings,
): Promise<{ unit: PolledUnit; keys: ItemKey[] }[]> {
  const { name } = unit;
  const application = state.applications.get(applicationOf(name));
  if (!application) return [];
  await failIfOverdue(change, state.model, unit);
  await adoptCharmIfStuck(change, state, unit);
  const leader = await claimIfFree(change, state, unit);
  // The revision covers each unit's content and not its version, so that update-status neither wakes an agent nor
  // quickens its polls.
  const ofUnits = new Map(
    [...state.units].map(([id, record]) => [
      keyText(units.key(state.model.uuid, id)),
      JSON.stringify(withoutRoutineRuns(record)),
    ]),
  );
  const revision = digestOf([
    leader,
    ...keys.map((key) => `${keyText(key)}=${ofUnits.get(keyText(key)) ?? change.versionOf(key)}`).sort(),
  ]);
  const { sha256, size } = charmOf(application, unit);
  // A follower also reads the leader's heartbeat, to take over when it lapses. That is no part of the revision.
  const incumbent = state.leaders.get(application.name);
  const lease =
    leader || incumbent?.unit === undefined ? [] : [presences.key(state.model.uuid, incumbent.machine)];
  return [
    {
      unit: { name, revision, charm: { sha256, size }, leader, run: unit.run?.id },
      keys: [...keys, ...lease],
    },
  ];
}

function writeHint(model: string, keys: ItemKey[], rest: Omit<Hint, 'keys'>): string {
  const suffix = `#${model}`;
  const distinct = new Map(keys.filter(({ pk }) => pk.endsWith(suffix)).map((key) => [keyText(key), key]));
  const pairs = [...distinct.values()].map(({ pk, sk }) => [pk.slice(0, -suffix.length), sk]);
  return JSON.stringify({ keys: pairs.slice(0, HINTED_KEYS), ...rest });
}

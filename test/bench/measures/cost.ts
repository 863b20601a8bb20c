import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { CONTROLLER_SETTINGS } from '../../../shared/contract/stack/settings.ts';
import { HOUR, MINUTE } from '../../../shared/contract/text/duration.ts';
import { nextPollAt } from '../../../shared/contract/values/pace.ts';
import { resolveSettings } from '../../../shared/kernel/settings.ts';
import { until } from '../../support/control-plane.ts';
import { listen } from '../../support/listening.ts';
import { writes } from '../../support/played-agent.ts';
import { billFor, MONTH, type Use, useOf } from '../support/bill.ts';
import type { Figure } from '../support/figure.ts';
import { deployFleet, type MeteredPlane, SERVERS, startMeteredPlane } from '../support/meter.ts';

const MACHINES = 100;
/** An agent renews its connection after 104 to 115 minutes. */
const CONNECTION_LIFE = 105 * MINUTE;
/** A whole number of connections, of update-status intervals and of the hours at which the controller keeps house. */
const PERIOD = 7 * HOUR;

interface Habits {
  listens: boolean;
  /** Whether update-status logs a line, sets the status that it has, and asks whether it leads. */
  talks?: boolean;
}

/** Something that happens again and again, for `weight` machines. */
interface Routine {
  weight: number;
  dueAt(): number;
  act(): Promise<unknown>;
}

export default async function* cost(): AsyncIterable<Figure> {
  const plane = await startMeteredPlane();
  const clock = { now: Date.now() };
  plane.context.now = () => clock.now;
  try {
    yield* itemized(
      'idle',
      3,
      await billFor(await live(plane, clock, [], PERIOD), 0, plane.store.storedBytes),
    );

    const model = await deployFleet(plane, MACHINES - SERVERS);
    await model.runHooks();
    await model.runHooks();
    const fleet = async (habits: Habits, period: number) => {
      // Long enough for the polls to have slowed down.
      clock.now += 4 * HOUR;
      // The servers and the clients' leader are played. The other clients are all alike, so one plays them all.
      const weights = [...Array(SERVERS + 1).fill(1), MACHINES - SERVERS - 1];
      const routines = weights.flatMap((weight, machine) =>
        quietAgent(plane, clock, model.agent(machine), habits).map((routine) => ({ ...routine, weight })),
      );
      return billFor(
        await live(plane, clock, routines, period),
        habits.listens ? MACHINES : 0,
        plane.store.storedBytes,
      );
    };
    const name = `${MACHINES} quiet machines`;
    const logged = plane.lines.length;
    yield* itemized(name, 12, await fleet({ listens: true }, PERIOD));
    yield { name: '  lines of its own in 7 hours', value: plane.lines.length - logged, unit: 'lines' };
    yield dollars(
      `${name} whose update-status talks`,
      await fleet({ listens: true, talks: true }, CONNECTION_LIFE),
    );
    yield dollars(`${name} without the WebSocket`, await fleet({ listens: false }, CONNECTION_LIFE));
    plane.context.settings = resolveSettings({ [CONTROLLER_SETTINGS['agent-lost-after'].variable]: '2m' });
    yield dollars(`${name} with agent-lost-after=2m`, await fleet({ listens: true }, CONNECTION_LIFE));
    if (plane.errors.length > 0) throw new Error(`the controller failed: ${JSON.stringify(plane.errors)}`);
  } finally {
    await plane.stop();
  }
}

function dollars(name: string, bill: Record<string, number>): Figure {
  return { name, value: Object.values(bill).reduce((sum, each) => sum + each), unit: '$ a month' };
}

function* itemized(name: string, atMost: number, bill: Record<string, number>): Iterable<Figure> {
  yield { ...dollars(name, bill), atMost };
  for (const [item, value] of Object.entries(bill))
    if (value > 0) yield { name: `  ${item}`, value, unit: '$' };
}

/** Plays the routines and the sweep for a period of the clock, and gives their use scaled to a month. */
async function live(plane: MeteredPlane, clock, routines: Routine[], period: number): Promise<Use> {
  const end = clock.now + period;
  const all = [
    ...routines,
    { ...every(MINUTE, clock, () => plane.engines.sweep().then(() => plane.settle())), weight: 1 },
  ];
  const month: Use = {};
  for (;;) {
    const [next] = all.toSorted((left, right) => left.dueAt() - right.dueAt());
    if (next.dueAt() >= end) return month;
    clock.now = Math.max(clock.now, next.dueAt());
    const before = useOf(plane);
    await next.act();
    for (const [name, count] of Object.entries(useOf(plane)))
      month[name] = (month[name] ?? 0) + ((count - before[name]) * next.weight * MONTH) / period;
  }
}

function every(interval: number, clock, act: () => Promise<unknown>): Omit<Routine, 'weight'> {
  let dueAt = clock.now;
  return {
    dueAt: () => dueAt,
    act: () => {
      dueAt += interval;
      return act();
    },
  };
}

/** Makes the requests of agent/poller.ts, agent/listener.ts and agent/unit.ts, at the times that the controller asks. */
function quietAgent(
  plane: MeteredPlane,
  clock,
  agent,
  { listens, talks }: Habits,
): Omit<Routine, 'weight'>[] {
  const { client, token } = agent;
  let [polledAt, heardAt, hookAt] = [clock.now, -Infinity, clock.now];
  let reply = { pollInMs: 0 };
  let socket;

  async function poll() {
    reply = await client.call('poll', { cursor: agent.cursor, listening: listens });
    agent.cursor = reply.cursor;
    polledAt = clock.now;
  }

  async function reconnect() {
    const previous = socket;
    ({ socket } = await listen(plane.context.socketUrl, token));
    const handled = plane.engines.events.socket.length;
    if (previous) {
      previous.close();
      await once(previous, 'close');
      await until(() => {
        if (plane.engines.events.socket.length === handled) throw new Error('$disconnect has not come');
      });
    }
    await poll();
  }

  async function updateStatus() {
    const inRun = { unit: reply.units[0].name, run: randomUUID() };
    const heartbeat = reply.pollWithinMs !== undefined;
    const { hook, askAgainInMs } = await client.call('beginHook', { ...inRun, heartbeat });
    if (hook?.name !== 'update-status') throw new Error(`${inRun.unit} is not quiet: ${hook?.name} was due`);
    if (heartbeat) heardAt = clock.now;
    if (talks) {
      const line = {
        time: new Date().toISOString(),
        level: 'INFO',
        unit: inRun.unit,
        source: 'charm',
        message: 'All is well.',
      };
      await client.call('setStatus', { ...inRun, application: false, status: 'active', message: '' });
      await poll();
      await client.call('shipLog', { batch: randomUUID(), lines: [line] });
    }
    await client.call('finishHook', { ...inRun, result: writes() });
    hookAt = clock.now + askAgainInMs;
  }

  return [
    ...(listens ? [every(CONNECTION_LIFE, clock, reconnect)] : []),
    { dueAt: () => nextPollAt(reply, polledAt, heardAt), act: poll },
    { dueAt: () => hookAt, act: updateStatus },
  ];
}

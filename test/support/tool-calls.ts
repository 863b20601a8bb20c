// The agent's own hook tools on a real controller, without the processes between them.

import { HookContext } from '../../agent/context/context.ts';
import { callTool } from '../../agent/tools/index.ts';
import { unitsOf } from './cli.ts';
import { FAILS } from './played-agent.ts';

const machines = new Map();

/** Begins the unit's next hook. `files` is what its tools can read, by path. */
export async function beginWithTools(model, unit, files = {}) {
  const key = `${model.uuid} ${unit}`;
  if (!machines.has(key)) machines.set(key, unitsOf(await model.status())[unit].machine);
  const agent = model.agent(machines.get(key));
  const { hook, run, finish } = await agent.begin(unit);
  const machine = {
    controller: { call: (route, input) => agent.client.call(route, input) },
    poller: { leads: async () => true },
    log: { add: () => {} },
    directory: '/nowhere',
    config: {},
  };
  const context = hook && new HookContext(machine, { unit, run }, hook, new AbortController().signal);
  /** Gives what the tool printed, which starts with ERROR if it failed. A string is split at spaces. */
  const tool = async (command) => {
    const [name, ...args] = typeof command === 'string' ? command.split(' ') : command;
    const readFile = async (path) => Buffer.from(files[path]);
    return (await callTool(context, { name, args, readFile })).text.replace(/\n$/, '');
  };
  return {
    hook,
    context,
    tool,
    json: async (command) => JSON.parse(await tool(`${command} --format=json`)),
    succeed: () => finish({ outcome: 'succeeded', writes: context.writes.all() }),
    fail: () => finish(FAILS),
  };
}

let pokes = 0;

/** Runs `script` as the unit's next hook, and commits it. Its charm must have the option `poke`. */
export async function inHook(model, unit, script, files) {
  await model.call('setConfig', { application: unit.split('/')[0], set: { poke: ++pokes } });
  const running = await beginWithTools(model, unit, files);
  const result = await script(running);
  const { rejected } = await running.succeed();
  if (rejected) throw new Error(rejected);
  return result;
}

export const POKE = { poke: { type: 'int' } };

/** Runs all due hooks, and gives the secret ones, as `web/0 secret-remove label 1`. */
export async function secretHooks(model) {
  const ran = [];
  await model.runHooks(undefined, (unit, { name, secret }) => {
    if (secret) ran.push([unit, name, secret.label, secret.revision].filter(Boolean).join(' '));
  });
  return ran.sort();
}

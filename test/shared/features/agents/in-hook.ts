// A deployed unit, and a hook of it that a test plays.

import { charm } from '../../../support/control-plane.ts';

export const options = { n: { type: 'int', default: 0 }, unset: { type: 'string' } };
export const SERVER = { ...charm({ provides: { db: 'sql' }, options }), extraBindings: ['admin'] };
export const succeeded = (writes) => ({ outcome: 'succeeded', writes: { bags: [], ...writes } });
export const unitStatus = async (model, name) => (await model.status()).applications.app.units[name];
let changes = 0;

export async function deployed(plane, deployment = {}, config = {}) {
  const model = await plane.addModel(config);
  await model.deploy('app', SERVER, deployment);
  await model.runHooks();
  return model;
}

/** Makes config-changed due. */
export function changeConfig(model, application = 'app') {
  return model.call('setConfig', { application, set: { n: ++changes } });
}

/** Begins a config-changed hook. `ask` calls a route as one of its tools would. */
export async function inHook(model, unit = 'app/0', machine = 0) {
  await changeConfig(model, unit.split('/')[0]);
  const agent = model.agent(machine);
  const begun = await agent.begin(unit);
  return { ...begun, ask: (route, input) => agent.client.call(route, { unit, run: begun.run, ...input }) };
}

// A real agent on the local cloud, under a controller that says whatever the test wants.

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { vi } from 'vitest';
import { openCharm } from '../../cli/charm/source.ts';
import { distPath } from '../../infra/dist.ts';
import { LocalCloud } from '../../shared/clouds/local/local-cloud.ts';
import { routes } from '../../shared/contract/api/routes/index.ts';
import { stopAgent } from '../../shared/contract/host/running-agent.ts';
import { Charms } from '../support/charms.ts';

export const AGENT_FILE = distPath('functions', 'worker', 'agent.mjs');
export const TOKEN = 'wisp_scripted-token';
export const MODEL_UUID = '0b0e7a52-6c1d-4f7e-9a35-2d8c4e1f6b90';

const SNAPSHOT = {
  name: 'install',
  model: { name: 'default', uuid: MODEL_UUID },
  charmUrl: 'local:app-0',
  address: '127.0.0.1',
  publicAddress: '127.0.0.1',
  leader: false,
  config: {},
  unsetOptions: [],
  logLevel: 'TRACE',
  environment: {},
  status: { status: 'unknown', message: '' },
  relations: [],
  endpoints: [],
  storageNames: [],
  storage: [],
};

export function until(check) {
  return vi.waitUntil(check, { timeout: 60_000, interval: 10 });
}

export function refusal(status, code, message = code) {
  return { status, body: { error: { code, message } } };
}

export class ScriptedMachine {
  charms = new Charms();
  identity = { controllerUuid: 'controller-uuid', modelUuid: MODEL_UUID, machine: '0' };
  units = new Map();
  leaseMs = 60_000;
  /** Every request, as `{ route, input }`. */
  requests = [];
  /** By route, a function of the input and the usual handler that gives `{ status, body }`, or null to hang up. */
  overrides = {};
  cloud = new LocalCloud({ directory: join(this.charms.directory, '.cloud'), agentFile: AGENT_FILE });
  #archives = new Map();
  #server = createServer((request, response) => this.#serve(request, response));

  /** Has the unit `app/0`, whose hooks run the script given to `run`. */
  static async start(configure = (_shared) => ({})) {
    const machine = new ScriptedMachine();
    await once(machine.#server.listen(0, '127.0.0.1'), 'listening');
    machine.url = `http://127.0.0.1:${machine.#server.address().port}`;
    const agent = {
      ...machine.identity,
      apiUrl: machine.url,
      token: TOKEN,
      ...configure(machine.charms.shared),
    };
    machine.spec = { id: randomUUID(), kind: 'machine', modelUuid: MODEL_UUID, agent };
    await machine.addUnit('app/0');
    await machine.startAgent();
    return machine;
  }

  async startAgent() {
    const details = await this.cloud.create(this.spec);
    this.directory = realpathSync(details.location);
    this.pid = details.agentPid;
  }

  stopAgent() {
    return stopAgent(this.directory);
  }

  async addUnit(
    name,
    path = this.charms.write('app', { all: '. "$SHARED/script.$(echo "$JUJU_UNIT_NAME" | tr / -)"' }),
  ) {
    const { archivePath, sha256, size, dispose } = await openCharm(path);
    this.#archives.set(name, readFileSync(archivePath));
    await dispose();
    const unit = { name, revision: '0', charm: { sha256, size }, leader: false, due: [] };
    this.units.set(name, unit);
    return unit;
  }

  /** Makes one hook due, and gives its result. */
  run(script, snapshot = {}, name = 'app/0') {
    writeFileSync(join(this.charms.shared, `script.${name.replace('/', '-')}`), script);
    const unit = this.units.get(name);
    unit.revision = randomUUID();
    return new Promise((finish) => unit.due.push({ hook: { ...SNAPSHOT, ...snapshot }, finish }));
  }

  /** Gives what the script printed, and throws if it failed. */
  async output(script, snapshot) {
    const result = await this.run(`{\n${script}\n} >"$SHARED/output"`, snapshot);
    if (result.outcome !== 'succeeded') throw new Error(JSON.stringify(result));
    return this.charms.read('output');
  }

  /** Waits for a line that a hook wrote to `$SHARED/NAME`. */
  async written(name) {
    return (await until(() => this.charms.read(name))).trim();
  }

  inputs(route) {
    return this.requests.filter((request) => request.route === route).map(({ input }) => input);
  }

  /** Every line that has been logged, whether it came in a batch or with a hook's result. */
  get lines() {
    return this.requests.flatMap(
      ({ input }) => input.lines ?? input.log?.map((line) => ({ ...line, unit: input.unit })) ?? [],
    );
  }

  async untilPolls(count) {
    const wanted = this.inputs('poll').length + count;
    await until(() => this.inputs('poll').length >= wanted);
  }

  async stop() {
    await this.cloud.delete(this.spec);
    this.#server.close();
    this.#server.closeAllConnections();
    this.charms.dispose();
  }

  #handlers = {
    poll: () => {
      const units = [...this.units.values()].map(({ due: _, ...unit }) => unit);
      return {
        state: 'active',
        ...this.identity,
        cursor: '',
        pollInMs: 20,
        leaseMs: this.leaseMs,
        units,
        tasks: [],
      };
    },
    charmUrl: ({ unit }) => ({ url: `${this.url}/archive?unit=${unit}` }),
    beginHook: ({ unit: name, run }) => {
      const unit = this.units.get(name);
      if (!unit?.due[0]) return {};
      unit.run = run;
      return { hook: unit.due[0].hook };
    },
    finishHook: ({ unit: name, run, result, next }) => {
      const unit = this.units.get(name);
      if (unit && unit.finished !== run) {
        Object.assign(unit, { run: undefined, finished: run });
        unit.due.shift()?.finish(result);
      }
      return { next: next && this.#handlers.beginHook({ unit: name, ...next }) };
    },
  };

  async #serve(request, response) {
    const url = new URL(request.url, this.url);
    if (url.pathname === '/archive') return response.end(this.#archives.get(url.searchParams.get('unit')));
    const run = /\/runs\/([^/]+)\//.exec(url.pathname)?.[1];
    const [route, { input: schema }] = Object.entries(routes).find(
      ([, { path, method }]) => method === request.method && path.replace('{run}', run) === url.pathname,
    );
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const input = schema.parse({
      ...(run && { run }),
      ...Object.fromEntries(url.searchParams),
      ...JSON.parse(body || '{}'),
    });
    this.requests.push({ route, input });
    const usual = () => ({ status: 200, body: this.#handlers[route]?.(input) ?? {} });
    const reply = await (this.overrides[route] ?? usual)(input, usual);
    if (reply) response.writeHead(reply.status ?? 200).end(JSON.stringify(reply.body));
    else response.destroy();
  }
}

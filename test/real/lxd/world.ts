// One LXD, and a real controller beside it in the enclosure.

import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'vitest';
import { LxdCloud } from '../../../shared/clouds/lxd/lxd-cloud.ts';
import { WispClient } from '../../../shared/contract/api/client.ts';
import { Charms } from '../../support/charms.ts';
import { eventually, makeScratch, TestController, unitsOf } from '../../support/cli.ts';
import { type Bed, BRIDGE_ADDRESS, startBed } from './bed.ts';

const QUICK_BOOT = ['enable-os-refresh-update=false', 'enable-os-upgrade=false'];

export class World {
  bed: Bed;
  wisp: TestController;
  readonly #charms = new Charms();
  #modelCount = 0;

  async start() {
    this.bed = await startBed();
    this.wisp = new TestController(await makeScratch());
    this.wisp.launcher = this.bed.launcher;
    await this.wisp.ok('bootstrap localhost dev --config agent-lost-after=8s');
    const [{ uuid, apiUrl, token }] = await this.wisp.records();
    const port = await this.bed.forward(new URL(apiUrl).host);
    this.wisp.uuid = uuid;
    this.wisp.client = new WispClient({ url: `http://127.0.0.1:${port}`, token });
  }

  /** Forces away the test's models, and checks that LXD then has nothing of the controller's. */
  async tidy() {
    const { items } = await this.wisp.client.call('listModels', {});
    const force = { force: true, noWait: true, storage: 'destroy' };
    for (const { name, life } of items)
      await this.wisp.client.call('destroyModel', {
        model: name,
        ...force,
        ...(life === 'dying' && { storage: undefined }),
      });
    await eventually(async () => {
      expect((await this.wisp.client.call('listModels', {})).items).toEqual([]);
      expect((await this.wisp.client.call('listResources', {})).items).toEqual([]);
    });
    expect(await this.tagged(this.wisp.uuid)).toEqual([]);
  }

  async stop() {
    try {
      await this.wisp?.stop();
    } finally {
      await this.bed?.stop();
      this.#charms.dispose();
    }
  }

  /** The names of all in the default project that has a resource's tag, as `lxc` reports it. */
  async tagged(controller = undefined) {
    const kinds = ['instances', 'profiles', 'storage-pools/default/volumes/custom'];
    const objects = (
      await Promise.all(kinds.map((kind) => this.bed.query(`/1.0/${kind}?recursion=1`)))
    ).flat();
    return objects
      .filter(
        ({ config }) =>
          config['user.wisp-resource'] && (!controller || config['user.wisp-controller'] === controller),
      )
      .map(({ name }) => name);
  }

  /** Deletes the instances and volumes that a test has made or had released. */
  async deleteUntagged() {
    const untagged = async (kind) =>
      (await this.bed.query(`/1.0/${kind}?recursion=1`)).filter(
        ({ config }) => !config['user.wisp-resource'],
      );
    for (const { name } of await untagged('instances')) await this.bed.lxc('delete', '--force', name);
    for (const { name } of await untagged('storage-pools/default/volumes/custom'))
      await this.bed.lxc('storage', 'volume', 'delete', 'default', name);
  }

  /** A client of the cloud in this process, with the controller's part played. */
  connect({ controllerUuid = 'in-process', patience = undefined } = {}) {
    const access = { definition: { name: 'localhost', type: 'lxd' }, controllerUuid };
    const cloud = new LxdCloud(access, this.bed.socket, patience);
    const createPrepared = cloud.create.bind(cloud);
    cloud.create = async (spec) => createPrepared(Object.assign(spec, await cloud.prepare(spec)));
    return cloud;
  }

  /** For `connect`. No controller answers the machine's agent. */
  spec(fields = {}) {
    const modelUuid = randomUUID();
    const agent = {
      apiUrl: `https://${BRIDGE_ADDRESS}:9`,
      token: 't',
      controllerUuid: 'c',
      modelUuid,
      machine: '0',
    };
    return {
      id: randomUUID(),
      kind: 'machine',
      modelUuid,
      agent,
      config: { 'enable-os-refresh-update': false, 'enable-os-upgrade': false },
      ...fields,
    };
  }

  /** A charm that appends each hook's name to /var/log/hooks-APPLICATION, and is active once started. */
  charm(name: string, { hooks = {}, files = {}, ...spec } = {}): string {
    const cases = Object.entries(hooks).map(([pattern, script]) => `${pattern}) ${script}\n;;`);
    const dispatch = [
      '#!/bin/sh -e',
      'hook=$(basename "$JUJU_DISPATCH_PATH")',
      'echo "$hook" >>"/var/log/hooks-$(dirname "$JUJU_UNIT_NAME")"',
      `case $hook in\n${cases.join('\n')}\nesac`,
      '[ "$hook" != start ] || status-set active',
    ].join('\n');
    rmSync(join(this.#charms.directory, name), { recursive: true, force: true });
    return this.#charms.write(name, { ...spec, files: { dispatch, ...files } });
  }

  async file(name: string, content: string): Promise<string> {
    await writeFile(join(this.wisp.scratch, name), content);
    return join(this.wisp.scratch, name);
  }

  /** It becomes the current model. */
  async addModel(settings: string[] = [], place: string[] = []) {
    const { wisp } = this;
    const name = `m${++this.#modelCount}`;
    await wisp.ok([
      'add-model',
      name,
      ...place,
      ...[...QUICK_BOOT, ...settings].flatMap((each) => ['--config', each]),
    ]);
    const { uuid } = await wisp.client.call('showModel', { model: name });
    const prefix = `wisp-${uuid.slice(-6)}`;
    const status = () => wisp.status(name);
    const machine = async (id) => (await status()).machines[id];
    return {
      name,
      uuid,
      status,
      machine,
      profile: `${prefix}-model-${name}`,
      instance: (id) => `${prefix}-${id}`,
      call: (route, input = {}) => wisp.client.call(route, { model: name, ...input }),
      unit: async (unit) => unitsOf(await status())[unit],
      untilActive: (count) => wisp.untilActive(name, count),
      untilRunning: (id) =>
        eventually(async () =>
          expect((await machine(id))['machine-status']).toMatchObject({ current: 'running' }),
        ),
      untilRefused: (id, message) =>
        eventually(async () =>
          expect((await machine(id))['machine-status']).toMatchObject({
            current: 'provisioning error',
            message: expect.stringContaining(message),
          }),
        ),
    };
  }
}

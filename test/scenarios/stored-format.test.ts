// Opens what each release stored. When this fails, convert the older format: never write its fixture again.
import { createHash } from 'node:crypto';
import { mkdir, readdir, rm, rmdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { controllerDirectories } from '../../cli/home/paths.ts';
import { readDataFile } from '../../infra/local/directory.ts';
import { LOGICAL_IDS } from '../../infra/names.ts';
import { WispClient } from '../../shared/contract/api/client.ts';
import { MINUTE } from '../../shared/contract/text/duration.ts';
import { decodeContent } from '../../shared/contract/values/secret-content.ts';
import { WISP_VERSION } from '../../shared/contract/version.ts';
import { readCredential } from '../../shared/features/cloud-access/credentials.ts';
import { encode } from '../../shared/kernel/store/collection.ts';
import { fixtureVersions, halt, unpack } from '../fixtures/archive.ts';
import { Cli, eventually, makeScratch, TestController, unitsOf } from '../support/cli.ts';
import { freePorts } from '../support/ports.ts';
import { expectNoResidue } from '../support/residue.ts';
import { readTable } from '../support/stray-records.ts';

/** History expires, so the controller and its agents carry on from the moment at which they were stopped. */
async function clockAt(time, directory) {
  const node = join(directory, 'node');
  const clock = new URL('../fixtures/clock.mjs', import.meta.url);
  clock.search = new URLSearchParams({ shift: time - Date.now(), node }).toString();
  await mkdir(directory);
  await writeFile(node, `#!/bin/sh\nexec "${process.execPath}" --import "${clock}" "$@"\n`, { mode: 0o755 });
  return { NODE_OPTIONS: `--import ${clock}` };
}

it('has a fixture of this release', () => {
  expect(fixtureVersions(), `Run "npm run fixture -- ${WISP_VERSION}".`).toContain(WISP_VERSION);
});

describe.each(fixtureVersions())('a controller that %s stored', (version) => {
  let wisp;
  let writtenAt;
  const call = (route, input = {}) => wisp.client.call(route, input);
  const list = async (route, input = {}) => (await call(route, input)).items;
  const store = { model: 'shop', application: 'store' };

  beforeAll(async () => {
    wisp = new TestController(await makeScratch());
    writtenAt = await unpack(version, wisp.scratch);
    const env = await clockAt(writtenAt, join(wisp.scratch, 'bin'));
    const [port] = await freePorts(1);
    await wisp.ok(`start-controller old --port ${port}`, { env });
    const [{ apiUrl, token, local }] = await wisp.records();
    const { data, cloud } = controllerDirectories(local.id, wisp.home);
    const client = new WispClient({ url: apiUrl, token });
    Object.assign(wisp, { url: apiUrl, client, dataDirectory: data, cloudDirectory: cloud });
  });
  // Not `stop`, which after a failed start would call the stored port.
  afterAll(async () => {
    await halt(wisp.home);
    await rm(wisp.scratch, { recursive: true, force: true });
  });

  it("has the client's current model, with its applications, storage and offer", async () => {
    const status = await wisp.json('status');
    expect(Math.abs(Date.parse(status.controller.timestamp) - writtenAt)).toBeLessThan(10 * MINUTE);
    expect(status).toMatchObject({
      model: { name: 'shop' },
      applications: { store: { version: '1.0', relations: { db: { length: 2 } } }, client: {} },
      offers: { store: { application: 'store', 'total-connected-count': 1 } },
      storage: { storage: { 'data/0': { attachments: { units: { 'store/0': {} } } } } },
    });
    expect(unitsOf(await wisp.untilActive('shop', 2))).toMatchObject({
      'store/0': { machine: '0', 'open-ports': ['8080/tcp'], 'workload-status': { message: 'serving' } },
      'client/0': { machine: '0', 'workload-status': { message: 'connected' } },
    });
    expect((await wisp.status('web'))['application-endpoints'].store.url).toMatch(/admin\/shop\.store$/);
    expect(JSON.stringify(await call('getModelConfig', { model: 'shop' }))).toContain('"7m"');
  });

  it('has its storage pools, which came with 0.5.0', async () => {
    const hadPools = version.localeCompare('0.5.0', 'en', { numeric: true }) >= 0;
    expect((await wisp.json('storage-pools')).scratch?.provider).toBe(hadPools ? 'tmpfs' : undefined);
  });

  it('knows its users by their tokens, and what they were granted', async () => {
    const [{ token }] = await new Cli(join(wisp.scratch, 'ci')).records();
    const user = new WispClient({ url: wisp.url, token });
    expect(await user.call('whoami', {})).toMatchObject({ name: 'ci', superuser: false });
    expect((await user.call('listModels', {})).items).toMatchObject([{ name: 'shop', access: 'read' }]);
    expect((await user.call('findOffers', {})).items).toMatchObject([{ name: 'store', access: 'consume' }]);
  });

  it('decrypts each revision of a secret, and a credential', async () => {
    const reveal = async (revision) =>
      decodeContent((await call('revealSecret', { model: 'shop', secret: 'licence', revision })).content);
    expect([await reveal(1), await reveal(2)]).toEqual([{ key: 'first' }, { key: 'second' }]);

    expect(await list('listClouds')).toContainEqual(
      expect.objectContaining({ name: 'lab', type: 'ec2', endpoint: 'http://127.0.0.1:9' }),
    );
    // No route shows a credential's values.
    const record = (await readTable(wisp.dataDirectory)).find(({ pk }) => pk === 'credentials');
    const { secrets } = await readDataFile(wisp.dataDirectory, 'secrets.json');
    const context = {
      store: { get: async ([key]) => [encode(key, record.value, '')] },
      controllerKey: async () => secrets[LOGICAL_IDS.keySecret],
    };
    expect(await readCredential(context, 'lab', 'keys')).toEqual({
      authType: 'access-key',
      attributes: { 'access-key': 'dummy-id', 'secret-key': 'dummy-key' },
    });
  });

  it("serves a charm's archive and its resource", async () => {
    const download = async ({ url }) => Buffer.from(await (await fetch(url)).arrayBuffer());
    const archive = await download(await call('applicationFile', store));
    expect(createHash('sha256').update(archive).digest('hex')).toBe((await call('getCharm', store)).sha256);
    const resource = await download(await call('applicationFile', { ...store, resource: 'seed' }));
    expect(resource.toString()).toBe('in the resource\n');
  });

  it('has its history: a task, a log, and how destroys ended', async () => {
    const [operation] = await list('listOperations', { model: 'shop' });
    expect(await call('showTask', { model: 'shop', task: operation.tasks[0].id })).toMatchObject({
      status: 'completed',
      output: { results: { given: 'before' } },
    });
    expect(await list('readLog', { model: 'shop' })).toContainEqual(
      expect.objectContaining({ unit: 'store/0', message: 'the store is installed' }),
    );
    expect(await call('destruction', { model: 'gone' })).toMatchObject({ state: 'removed', force: false });
    expect(await call('destruction', { model: 'leaky' })).toMatchObject({ force: true, leftoverCount: 1 });
    expect(await list('listEvents')).toContainEqual(
      expect.objectContaining({ type: 'removed', model: 'gone', user: 'admin' }),
    );
  });

  it('gives its charms all that they stored, in the same model and across the offer', async () => {
    const report = async (model, unit) => {
      const { tasks } = await call('runAction', { model, units: [unit], action: 'report' });
      const task = await eventually(async () => {
        const shown = await call('showTask', { model, task: tasks[0].id });
        expect(shown.status).not.toMatch(/pending|running/);
        return shown;
      });
      expect(task.status, JSON.stringify(task)).toBe('completed');
      return task.output.results;
    };
    const secret = 'of-the-charm';
    const reports = [report('shop', 'store/0'), report('shop', 'client/0'), report('web', 'client/0')];
    expect(await Promise.all(reports)).toMatchObject([
      {
        given: 'none',
        size: '42',
        state: "in the unit's state",
        volume: 'on the volume',
        resource: 'in the resource',
        key: 'second',
        secret,
      },
      { secret },
      { secret },
    ]);
  });

  it('clears its leftover', async () => {
    const [leftover] = await list('listLeftovers');
    expect(leftover).toMatchObject({ model: 'leaky', goal: 'delete', owner: { kind: 'machine', id: '0' } });
    await rmdir(join(wisp.cloudDirectory, 'tags', `${leftover.id}.json`));
    // The controller's own next try may get there first.
    await call('retryLeftover', { id: leftover.id }).catch((error) => expect(error.code).toBe('not-found'));
    await expect.poll(() => list('listLeftovers')).toEqual([]);
  });

  it('destroys its models without force, and leaves nothing', async () => {
    const destroy = async (model) => {
      await call('destroyModel', { model, storage: 'destroy' });
      await eventually(async () =>
        expect(await call('destruction', { model })).toMatchObject({ state: 'removed', leftoverCount: 0 }),
      );
    };
    await expect(destroy('shop')).rejects.toMatchObject({ code: 'command-disabled' });
    await wisp.ok('enable-command destroy-model');
    await destroy('web');
    await destroy('shop');
    await expectNoResidue(wisp);
    expect(await readdir(join(wisp.cloudDirectory, 'tags'))).toEqual([]);
  });
});

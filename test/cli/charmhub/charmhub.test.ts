import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { fetchBundle } from '../../../cli/bundle/fetch.ts';
import { findCharmResources } from '../../../cli/charm/charm-resources.ts';
import { isLocalCharm } from '../../../cli/charm/reference.ts';
import { resolveCharm } from '../../../cli/charm/resolve.ts';
import { formatChannel, onTrackOf, parseChannel } from '../../../cli/charmhub/channel.ts';
import { Charmhub } from '../../../cli/charmhub/client.ts';
import { UsageError } from '../../../cli/errors.ts';
import { describeInfo } from '../../../cli/views/charmhub.ts';
import { LoopbackCharmhub } from '../../support/charmhub.ts';
import { Charms } from '../../support/charms.ts';
import { startControlPlane } from '../../support/control-plane.ts';
import { MemoryStore } from '../../support/memory-store.ts';
import { readsOrRefuses } from '../../support/properties.ts';

const charms = new Charms();
const { signal } = new AbortController();
let hub;
let plane;
let connection;

beforeAll(async () => {
  [hub, plane] = await Promise.all([
    LoopbackCharmhub.start(),
    startControlPlane({ store: new MemoryStore() }),
  ]);
  const model = await plane.addModel({ 'charmhub-url': `${hub.url}/` });
  connection = { controller: {}, client: plane.client, model: model.name };
  const metadata = { provides: { db: 'kv' }, resources: { seed: { filename: 'seed.sql' } } };
  const db = charms.write('db', { metadata, options: { port: { type: 'int', default: 5 } } });
  await hub.publish('db', db, { bases: ['ubuntu@22.04', 'ubuntu@24.04'], resources: { seed: 'one' } });
  await hub.publish('db', db, {
    channel: '1.30/stable',
    bases: ['ubuntu@22.04'],
    resources: { seed: 'two' },
  });
  await hub.publish('db', db, { channel: '1.3/stable', architecture: 'arm64' });
});
afterEach(() => {
  hub.intercept = undefined;
});
afterAll(async () => {
  hub.stop();
  charms.dispose();
  await plane.stop();
});

const resolve = (choice = {}) => resolveCharm(connection, { charm: 'db', ...choice }, signal);

test('tells paths from names, and reads channels as Juju does', () => {
  expect(['./db', '/db', 'db.charm', 'charms/db', 'db', 'ch:db'].map(isLocalCharm)).toEqual([
    true,
    true,
    true,
    true,
    false,
    false,
  ]);
  expect(['1.30', 'edge', 'edge/fix', '2/beta/fix'].map((text) => onTrackOf('14/stable', text))).toEqual([
    '1.30/stable',
    '14/edge',
    '14/edge/fix',
    '2/beta/fix',
  ]);
  for (const text of ['', '14/', '14/solid', 'a/edge/b/c', 'a b'])
    expect(() => parseChannel(text)).toThrow('not a valid channel');
});

describe('resolving a name', () => {
  test.each([
    [{}, 1, 'latest/stable', 'ubuntu@24.04'],
    [{ base: 'ubuntu@22.04', channel: 'edge' }, 1, 'latest/edge', 'ubuntu@22.04'],
    [{ channel: '1.30' }, 2, '1.30/stable', 'ubuntu@22.04'],
    [{ channel: '1.30', base: 'ubuntu@24.04', force: true }, 2, '1.30/stable', 'ubuntu@24.04'],
    [{ channel: '1.3', constraints: 'arch=arm64' }, 3, '1.3/stable', 'ubuntu@24.04'],
    [{ channel: 'stable', revision: 2 }, 2, 'latest/stable', 'ubuntu@22.04'],
  ])('with %j gives revision %i, and downloads nothing', async (choice, revision, channel, base) => {
    hub.requests.length = 0;
    expect(await resolve(choice)).toMatchObject({
      origin: { source: 'charmhub', name: 'db', revision, channel },
      base,
      description: { options: { port: { default: 5 } } },
    });
    expect(new Set(hub.requests)).toEqual(new Set(['POST /v2/charms/refresh']));
  });

  test.each([
    [{ charm: 'nope' }, 'Charmhub has no charm or bundle "nope"'],
    [{ charm: 'cs:~me/db' }, 'is not a name on Charmhub'],
    [{ revision: 9 }, '"db" has no revision 9'],
    [{ revision: 3 }, 'revision 3 of "db" is not built for amd64'],
    [{ revision: 2, base: 'ubuntu@24.04' }, 'does not support base ubuntu@24.04, only ubuntu@22.04'],
    [{ channel: '1.3' }, '"db" has no release in channel 1.3/stable for amd64'],
    [{ charm: './db', channel: 'edge' }, 'a local charm has no channel or revision'],
  ])('with %j is refused', (choice, message) => expect(resolve(choice)).rejects.toThrow(message));

  test('names the releases that there are', () =>
    expect(resolve({ channel: '2' })).rejects.toMatchObject({
      hint: expect.stringMatching(/1\.30\/stable \(ubuntu@22\.04\).*latest\/stable/),
    }));

  test("gives a bundle's file, and no charm", async () => {
    await hub.publish('pair', charms.write('pair', { files: { 'bundle.yaml': 'applications: {}' } }));
    expect(String(await fetchBundle(connection, { charm: 'pair' }, signal))).toBe('applications: {}');
    expect(await fetchBundle(connection, { charm: 'db' }, signal)).toBeUndefined();
    await expect(resolve({ charm: 'pair' })).rejects.toThrow('"pair" is a bundle');
  });
});

describe('a faulty Charmhub', () => {
  const answer = (status, body) => (_, response) => response.writeHead(status).end(body);

  test.each([
    [200, '<html>', 'did not answer in JSON'],
    [403, '', 'answered HTTP 403'],
    [400, '{"error-list": [{"code": "x", "message": "bad field"}]}', 'Charmhub says: bad field'],
    [200, '{"results": []}', 'a reply that Wisp cannot use'],
    [
      200,
      '{"results": [{"charm": {"type": "charm", "revision": 1, "download": {"url": "file:///x"}}}]}',
      'charm.download.url',
    ],
    [200, Buffer.alloc(17 << 20), 'longer than 16 MiB'],
  ])('is named for what it answers (%#)', async (status, body, message) => {
    hub.intercept = answer(status, body);
    await expect(resolve()).rejects.toThrow(message);
  });

  test('is asked again after an outage', async () => {
    hub.intercept = (request, response) => {
      hub.intercept = undefined;
      return answer(503)(request, response);
    };
    expect((await resolve()).origin.revision).toBe(1);
  });

  test.concurrent.each([
    ['abd', 'SHA-256 hash is'],
    ['ab', 'ended after 2 of 3 bytes'],
    ['abcd', 'longer than the expected 3 bytes'],
  ])('cannot pass off %s as a download of abc', async (body, message) => {
    const own = await LoopbackCharmhub.start();
    own.intercept = answer(200, body);
    const sha256 = 'ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad';
    const download = new Charmhub(own.url).download(
      'it',
      { url: own.url, size: 3, sha256 },
      `${charms.shared}/${body}`,
    );
    await expect(download.finally(() => own.stop())).rejects.toThrow(message);
  });
});

test("resources follow the release, unless one is chosen or a user's file is attached", async () => {
  const charm = await resolve({ channel: '1.30' });
  const find = async (choices, attached) =>
    (await findCharmResources(connection, { ...charm, released: charm.resources }, choices, attached)).map(
      (source) => source.revision,
    );
  const { sha256 } = charm.resources[0].download;
  expect(await find()).toEqual([2]);
  expect(await find({ seed: 1 })).toEqual([1]);
  expect(await find({}, [{ name: 'seed', origin: 'charmhub', revision: 1 }])).toEqual([2]);
  expect(await find({}, [{ name: 'seed', origin: 'charmhub', revision: 2, sha256 }])).toEqual([]);
  expect(await find({}, [{ name: 'seed', origin: 'upload' }])).toEqual([]);
  await expect(find({ seed: 7 })).rejects.toThrow('no revision 7 of resource "seed"');
  await expect(find({ seed: charms.shared })).rejects.toThrow('is not a regular file');
  await expect(find({ other: 1 })).rejects.toThrow('the charm has no resource "other"');
});

test("info gathers a revision's bases, and filters by them", async () => {
  const info = await new Charmhub(hub.url).info('db');
  const shown = describeInfo(info, {});
  expect(shown).toMatchObject({
    tracks: ['1.3', '1.30', 'latest'],
    charm: { relations: { provides: { db: 'kv' } } },
  });
  expect(shown.channels.latest.stable).toMatchObject([
    { revision: 1, bases: [{ channel: '22.04' }, { channel: '24.04' }] },
  ]);
  expect(describeInfo(info, { base: 'ubuntu@24.04', arch: 'amd64' }).tracks).toEqual(['latest']);
});

test('charmhub-url takes only a plain web address', async () => {
  for (const url of ['charmhub.example', 'ftp://127.0.0.1', 'http://me:pw@127.0.0.1']) {
    const set = { 'charmhub-url': url };
    await expect(plane.client.call('setModelConfig', { model: connection.model, set })).rejects.toThrow(
      'http or https URL',
    );
  }
});

test('any text is refused, or is a channel that is written as it was typed and reads the same again', () => {
  const examples = ['edge', '14', '8.0/stable', 'beta/fix-1', 'stable/edge', 'latest/candidate/fix'];
  readsOrRefuses(parseChannel, UsageError, examples, (channel, text) => {
    expect([text, `${text}/stable`]).toContain(formatChannel(channel));
    expect(parseChannel(formatChannel(channel))).toEqual(channel);
  });
});

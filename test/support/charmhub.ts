// Charmhub's v2 API on loopback, with what the tests publish.

import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { listDirectory, packDirectory } from '../../cli/charm/pack.ts';

const RISKS = ['stable', 'candidate', 'beta', 'edge'];
const TEXTS = ['metadata', 'config', 'actions', 'bundle'];

export class LoopbackCharmhub {
  /** Every request, as `METHOD /path`. */
  requests = [];
  /** Answers in place of the hub when it gives true: `(request, response) => boolean`. */
  intercept;
  #revisions = [];
  #resources = [];
  #files = new Map();
  #server;

  /** `name` is one that the test resolves to 127.0.0.1, and `tls` has a key and a certificate for it. */
  static async start({ name = '127.0.0.1', tls } = {}) {
    const hub = new LoopbackCharmhub();
    const serve = (request, response) => hub.#serve(request, response);
    hub.#server = tls ? createTlsServer(tls, serve) : createServer(serve);
    await once(hub.#server.listen(0, '127.0.0.1'), 'listening');
    hub.url = `${tls ? 'https' : 'http'}://${name}:${hub.#server.address().port}`;
    return hub;
  }

  /**
   * Releases a directory as the next revision of a charm, or of a bundle if it has a bundle.yaml, and gives that
   * revision. `resources` maps names to contents, each of which becomes the resource's next revision.
   */
  async publish(name, directory, options = {}) {
    const {
      channel = 'latest/stable',
      bases = ['ubuntu@24.04'],
      architecture = 'amd64',
      resources = {},
    } = options;
    const scratch = mkdtempSync(join(tmpdir(), 'wisp-hub-'));
    const layout = await listDirectory(directory);
    await packDirectory(directory, layout, join(scratch, 'archive'));
    const download = this.#store(readFileSync(join(scratch, 'archive')));
    rmSync(scratch, { recursive: true });
    const texts = TEXTS.filter((file) => layout.has(`${file}.yaml`)).map((file) => [
      `${file}-yaml`,
      readFileSync(join(directory, `${file}.yaml`), 'utf8'),
    ]);
    const type = layout.has('bundle.yaml') ? 'bundle' : 'charm';
    const revision = this.#revisions.filter((each) => each.name === name).length + 1;
    const platforms = bases.map((base) => ({
      architecture,
      name: base.split('@')[0],
      channel: base.split('@')[1],
    }));
    this.#revisions.unshift({
      name,
      channel,
      type,
      revision,
      version: String(revision),
      download,
      bases: type === 'bundle' ? [null] : platforms,
      resources: Object.entries(resources).map(([resource, content]) =>
        this.#addResource(name, resource, content),
      ),
      ...Object.fromEntries(texts),
    });
    return revision;
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  #addResource(charm, name, content) {
    const revision = this.#resources.filter((each) => each.charm === charm && each.name === name).length + 1;
    this.#resources.push({
      charm,
      name,
      type: 'file',
      revision,
      download: this.#store(Buffer.from(content)),
    });
    return this.#resources.at(-1);
  }

  #store(content) {
    const hash = createHash('sha256').update(content).digest('hex');
    this.#files.set(`/files/${hash}`, content);
    return { url: `${this.url}/download/${hash}`, size: content.length, 'hash-sha-256': hash };
  }

  async #serve(request, response) {
    const { pathname, searchParams } = new URL(request.url, this.url);
    this.requests.push(`${request.method} ${pathname}`);
    if (this.intercept?.(request, response)) return;
    // As the real one sends its downloads on to a CDN.
    if (pathname.startsWith('/download/'))
      return response.writeHead(302, { location: pathname.replace('download', 'files') }).end();
    if (this.#files.has(pathname)) return response.end(this.#files.get(pathname));
    const [, route, name] = /^\/v2\/charms\/(\w+)\/?(.*)$/.exec(pathname) ?? [];
    const body =
      route === 'refresh'
        ? this.#refresh(await json(request))
        : route === 'find'
          ? this.#find(searchParams)
          : route === 'info' && this.#info(name);
    const missing = {
      'error-list': [{ code: 'not-found', message: `No charm or bundle with name '${name}'.` }],
    };
    response
      .writeHead(body ? 200 : 404, { 'content-type': 'application/json' })
      .end(JSON.stringify(body || missing));
  }

  #refresh({ actions, fields }) {
    const results = actions.map((action) => {
      const { entity, error } = this.#choose(action);
      const common = { 'instance-key': action['instance-key'], name: action.name };
      if (error) return { ...common, result: 'error', charm: null, error: { message: error.code, ...error } };
      const charm = Object.fromEntries(fields.map((field) => [field, entity[field] ?? null]));
      return {
        ...common,
        result: action.action,
        charm,
        'effective-channel': action.channel ? entity.channel : null,
      };
    });
    return { 'error-list': [], results };
  }

  #choose({ name, channel, revision, base, 'resource-revisions': wanted }) {
    const all = this.#revisions.filter((each) => each.name === name);
    if (all.length === 0) return { error: { code: 'name-not-found' } };
    if (revision !== undefined) {
      const entity = all.find((each) => each.revision === revision);
      if (!entity) return { error: { code: 'revision-not-found' } };
      const resources = this.#resources.filter(
        (each) =>
          each.charm === name &&
          wanted?.some((one) => one.name === each.name && one.revision === each.revision),
      );
      // Resources are released to a channel, so a revision has only those that are asked for by their own revisions.
      return { entity: { ...entity, resources } };
    }
    const [track, risk] = channel.includes('/') ? channel.split('/') : ['latest', channel];
    // A channel with no release follows the next safer one.
    const followed = RISKS.slice(0, RISKS.indexOf(risk) + 1)
      .reverse()
      .flatMap((each) => all.filter((release) => release.channel === `${track}/${each}`));
    const fits = (each) =>
      !each ||
      (each.architecture === base.architecture && each.name === base.name && each.channel === base.channel);
    const entity = followed.find(({ bases }) => bases.some(fits));
    if (entity) return { entity };
    if (base.name === 'NA' && followed.length > 0)
      return {
        error: {
          code: 'invalid-charm-base',
          extra: { 'default-bases': followed.flatMap(({ bases }) => bases) },
        },
      };
    const releases = all.flatMap((each) => each.bases.map((one) => ({ base: one, channel: each.channel })));
    return { error: { code: 'revision-not-found', extra: { releases } } };
  }

  #info(name) {
    const all = this.#revisions.filter((each) => each.name === name);
    const releases = all.flatMap((revision) =>
      revision.bases.map((base) => {
        const [track, risk] = revision.channel.split('/');
        return { channel: { track, risk, base, 'released-at': '2025-01-02T03:04:05+00:00' }, revision };
      }),
    );
    const place = ({ channel: { track, risk, base } }) => JSON.stringify([track, risk, base]);
    const current = releases.filter(
      (each) => releases.find((other) => place(other) === place(each)) === each,
    );
    const result = { summary: `The ${name} charm`, description: null, publisher: { 'display-name': 'Wisp' } };
    return (
      all[0] && {
        type: all[0].type,
        id: `id-${name}`,
        name,
        result,
        'channel-map': current,
        'default-release': current[0],
      }
    );
  }

  #find(query) {
    const names = new Set(
      this.#revisions.map(({ name }) => name).filter((name) => name.includes(query.get('q'))),
    );
    const results = [...names].map((name) => this.#info(name));
    return { results: results.filter(({ type }) => type === (query.get('type') ?? type)) };
  }
}

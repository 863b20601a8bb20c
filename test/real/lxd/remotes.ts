import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { writeYaml } from '../../../shared/contract/text/write-yaml.ts';
import { BRIDGE_ADDRESS } from './bed.ts';
import type { World } from './world.ts';

export function describeRemotes(world: World): void {
  const addCredential = (name, entry, command = 'add-credential') =>
    world.wisp.run([command, 'rack', '-f', '-'], {
      stdin: writeYaml({ credentials: { rack: { [name]: entry } } }),
    });
  const trusted = async () =>
    (await world.bed.query('/1.0/certificates?recursion=1')).map(({ name }) => name);
  const newToken = (name) => world.bed.lxc('config', 'trust', 'add', '--quiet', '--name', name);
  const byToken = (token) => ({ 'auth-type': 'interactive', 'trust-token': token });

  beforeAll(async () => {
    await world.bed.lxc('config', 'set', 'core.https_address', `${BRIDGE_ADDRESS}:8443`);
    const rack = {
      type: 'lxd',
      'auth-types': ['certificate', 'interactive'],
      endpoint: BRIDGE_ADDRESS,
      regions: { default: null },
    };
    await world.wisp.ok([
      'add-cloud',
      'rack',
      await world.file('clouds.yaml', writeYaml({ clouds: { rack } })),
    ]);
  });
  afterAll(() => world.wisp.ok('remove-cloud rack'));

  test('is joined by a trust token, which pins the server and works once', async () => {
    const token = await newToken('by-token');
    const content = JSON.parse(Buffer.from(token, 'base64').toString());
    const ofAnother = Buffer.from(JSON.stringify({ ...content, fingerprint: 'a'.repeat(64) })).toString(
      'base64',
    );
    expect((await addCredential('token', byToken(ofAnother))).stderr).toContain(
      `its certificate is ${content.fingerprint.slice(0, 12)}, and not the pinned aaaaaaaaaaaa`,
    );
    expect(await addCredential('token', byToken(token))).toMatchObject({ code: 0 });
    expect((await addCredential('again', byToken(token))).stderr).toContain('used up or expired');
    expect((await addCredential('token', byToken(await newToken('spare')))).stderr).toContain(
      'already has a credential',
    );
    expect(await trusted()).toEqual(['by-token']);

    const model = await world.addModel([], ['rack/default', '--credential', 'token']);
    await world.wisp.ok([
      'deploy',
      world.charm('app', { metadata: { storage: { data: { type: 'filesystem' } } } }),
    ]);
    await model.untilActive(1);
    await world.wisp.ok(`destroy-model ${model.name} --no-prompt --destroy-storage --fail-on-leftovers`);
  });

  test('is joined by a certificate that it trusts, and only with the right pin', async () => {
    const { bed, wisp } = world;
    const [cert, key] = ['client.crt', 'client.key'].map((name) => join(wisp.scratch, name));
    await bed.run([
      ...[
        'openssl',
        'req',
        '-x509',
        '-newkey',
        'ec',
        '-pkeyopt',
        'ec_paramgen_curve:P-384',
        '-nodes',
        '-days',
        '1',
      ],
      ...['-subj', '/CN=client', '-keyout', key, '-out', cert],
    ]);
    const pinning = (server) => ({
      'auth-type': 'certificate',
      'server-cert': server,
      'client-cert': cert,
      'client-key': key,
    });
    const refusal = async () => (await wisp.run('add-model refused rack --credential pem')).stderr;

    await addCredential('pem', pinning(cert));
    expect(await refusal()).toContain('and not the pinned');
    const server = await readFile(join(bed.directory, 'var/lib/lxd/server.crt'), 'utf8');
    await addCredential('pem', pinning(server), 'update-credential');
    expect(await refusal()).toContain("does not trust the credential's certificate");
    await bed.lxc('config', 'trust', 'add', cert);

    const model = await world.addModel([], ['rack', '--credential', 'pem']);
    await model.call('addMachines');
    await model.untilRunning(0);
  });
}

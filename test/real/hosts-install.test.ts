import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { hashToken, newToken } from '../../shared/contract/api/token.ts';
import {
  claimStep,
  configureStep,
  fetchStep,
  installScript,
  nodeStep,
  PRELUDE,
} from '../../shared/contract/host/install-script.ts';
import { machineDirectory } from '../../shared/contract/host-paths.ts';
import { eventually, startController, type TestController } from '../support/cli.ts';
import { requireProgram } from '../support/programs.ts';
import { startHost, type TestHost } from '../support/sshd.ts';

let wisp: TestController;
let host: TestHost;
beforeAll(async () => {
  wisp = await startController();
  await wisp.client.call('addModel', { name: 'm', cloud: 'manual' });
});
afterAll(() => wisp.stop());
beforeEach(async () => {
  host = await startHost();
  return () => host.stop();
});

/** Answers every request with the same body, and records what was asked for. */
async function serve(body) {
  const paths = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    response.end(body);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, paths };
}

async function newMachine(id) {
  const token = newToken();
  const details = { address: '127.0.0.1', login: 'box', directory: machineDirectory(id) };
  const { machine, modelUuid } = await wisp.client.call('addHost', {
    model: 'm',
    ...details,
    tokenHash: hashToken(token),
  });
  return { apiUrl: wisp.url, token, controllerUuid: wisp.uuid, modelUuid, machine };
}

test('a host without a recent Node gets the pinned build, and only if its hash is right', async () => {
  const old = `Object.defineProperty(process.versions, 'node', { value: '20.18.3' });`;
  await host.write('/usr/local/sbin/node', `#!/bin/sh\nexec ${process.execPath} -e "${old} $2"\n`);
  await mkdir(join(wisp.scratch, 'node-v1/bin'), { recursive: true });
  await writeFile(join(wisp.scratch, 'node-v1/bin/node'), '#!/bin/sh\necho fetched\n', { mode: 0o755 });
  const archive = execFileSync('tar', ['-czf', '-', '-C', wisp.scratch, 'node-v1']);
  const mirror = await serve(archive);
  const before = await host.files();

  const refused = await host.sh(
    installScript({ id: 'a', agent: await newMachine('a'), nodeDownloadUrl: mirror.url }),
  );
  const sum = createHash('sha256').update(archive).digest('hex');
  expect(refused.output).toContain(`has the SHA-256 hash ${sum}, not `);
  expect(mirror.paths).toEqual([`/v22.20.0/node-v22.20.0-linux-${process.arch}.tar.gz`]);
  expect(await host.files()).toEqual(before);

  const build = { version: '1', sha256: { x64: sum, arm64: sum } };
  const steps = [PRELUDE, claimStep('a', 'a test'), nodeStep(mirror.url, build), '"$node"'];
  expect(await host.sh(steps.join('\n'))).toEqual({ code: 0, output: 'fetched\n' });
});

test('an agent whose hash is wrong is never written', async () => {
  const { url } = await serve(
    JSON.stringify({ gzip: gzipSync('damaged').toString('base64'), sha256: '0'.repeat(64) }),
  );
  const agent = { ...(await newMachine('b')), apiUrl: url };
  const before = await host.files();
  const { code, output } = await host.sh(
    [PRELUDE, claimStep('b', 'a test'), 'node=node', configureStep(agent, 'a test'), fetchStep(1)].join('\n'),
  );
  expect(output).toContain('its SHA-256 hash is');
  expect(code).toBe(1);
  expect(await host.files()).toEqual(before);
});

// systemd cannot run here. Its own checker reads the unit, and a script in place of systemctl starts what the unit says.
test('where systemd runs, the agent is a service, which goes with it', async () => {
  await mkdir(host.path('/run/systemd/system'), { recursive: true });
  await host.write(
    '/usr/local/sbin/systemctl',
    `#!/bin/sh
echo "$*" >>/run/systemctl.log
[ "$1" != restart ] || setsid $(sed -n 's/^ExecStart=//p' /etc/systemd/system/$2) </dev/null >/dev/null 2>&1 &
`,
  );
  const agent = await newMachine('c');
  expect(await host.sh(installScript({ id: 'c', agent, nodeDownloadUrl: wisp.url }))).toEqual({
    code: 0,
    output: '',
  });
  const unit = host.path('/etc/systemd/system/wisp-agent.service');
  const verdict = spawnSync(requireProgram('systemd-analyze'), ['verify', '--man=no', unit], {
    encoding: 'utf8',
  });
  expect([verdict.status, verdict.stderr]).toEqual([0, '']);

  await wisp.ok(`remove-machine -m m ${agent.machine} -y --until-gone`);
  await eventually(() => expect(existsSync(host.path('/var/lib/wisp'))).toBe(false));
  expect(existsSync(unit)).toBe(false);
  expect(readFileSync(host.path('/run/systemctl.log'), 'utf8').trim().split('\n')).toEqual([
    'daemon-reload',
    '--quiet enable wisp-agent.service',
    'restart wisp-agent.service',
    'disable wisp-agent.service',
    'daemon-reload',
  ]);
});

import { mkdir, mkdtemp, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { hostPid, readAdminSecret, startHost, stopHost } from '../../../infra/local/control.ts';
import { WISP_VERSION } from '../../../shared/contract/version.ts';

let scratch: string;
let directory: string;
let other: string;

beforeEach(async () => {
  scratch = await mkdtemp(join(tmpdir(), 'wisp-control-'));
  [directory, other] = [join(scratch, 'my contrôleur'), join(scratch, 'other')];
});
afterEach(async () => {
  vi.unstubAllEnvs();
  await Promise.all([stopHost(directory), stopHost(other)]);
  await rm(scratch, { recursive: true });
});

const health = async (apiUrl: string) => (await fetch(`${apiUrl}/v1/health`)).status;
const portOf = (apiUrl: string) => Number(new URL(apiUrl).port);

it('keeps its port, parameters and secret through kill -9, in a private directory', async () => {
  const first = await startHost({ directory, parameters: { ForceGrace: '7s' } });
  const secret = await readAdminSecret(directory);
  expect(first.apiUrl).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect(await hostPid(directory)).toBe(first.pid);
  expect((await stat(directory)).mode & 0o777).toBe(0o700);

  process.kill(first.pid, 'SIGKILL');
  await expect.poll(() => hostPid(directory)).toBeUndefined();
  const second = await startHost({ directory });
  expect(second.apiUrl).toBe(first.apiUrl);
  expect(await health(second.apiUrl)).toBe(200);
  expect(await readAdminSecret(directory)).toBe(secret);
  expect(JSON.parse(await readFile(join(directory, 'host.json'), 'utf8'))).toEqual({
    format: 2,
    release: WISP_VERSION,
    port: portOf(first.apiUrl),
    parameters: { ForceGrace: '7s' },
  });
  expect(await readFile(join(directory, 'controller.log'), 'utf8')).not.toMatch(
    new RegExp(`${secret}|warning`, 'i'),
  );
});

it('gives one host to racing starts, and refuses a later one', async () => {
  const outcomes = await Promise.allSettled([1, 2, 3].map(() => startHost({ directory })));
  const [winner, ...more] = outcomes.flatMap((outcome) => outcome.value ?? []);
  expect(more).toEqual([]);
  expect(outcomes.flatMap((outcome) => outcome.reason?.message ?? [])).toEqual(
    Array(2).fill(expect.stringContaining('already running')),
  );
  expect(await hostPid(directory)).toBe(winner.pid);
  await expect(startHost({ directory })).rejects.toThrow(`(process ${winner.pid})`);
  expect(await health(winner.apiUrl)).toBe(200);
});

it('refuses a busy port, and runs beside another host on a free one', async () => {
  const first = await startHost({ directory });
  const port = portOf(first.apiUrl);
  await expect(startHost({ directory: other, port })).rejects.toThrow(`port ${port} is already in use`);
  const second = await startHost({ directory: other });
  expect([await health(first.apiUrl), await health(second.apiUrl)]).toEqual([200, 200]);
  expect(await readAdminSecret(other)).not.toBe(await readAdminSecret(directory));
});

it("takes none of its starter's settings, and stops even when frozen", async () => {
  vi.stubEnv('NODE_OPTIONS', '--require=./missing.cjs');
  const { pid, apiUrl } = await startHost({ directory });
  process.kill(pid, 'SIGSTOP');
  await stopHost(directory);
  expect(await hostPid(directory)).toBeUndefined();
  await expect(health(apiUrl)).rejects.toThrow('fetch failed');
});

it('does not take another process with the recorded id for the host', async () => {
  const { pid, apiUrl } = await startHost({ directory: other });
  await mkdir(directory);
  await writeFile(join(directory, 'pid.json'), JSON.stringify({ format: 1, pid }));
  expect(await hostPid(directory)).toBeUndefined();
  await stopHost(directory);
  expect(await health(apiUrl)).toBe(200);
});

it('names a bad parameter, and stores none', async () => {
  await expect(startHost({ directory, parameters: { Colour: 'red' } })).rejects.toThrow(
    'no parameter "Colour"',
  );
  await expect(startHost({ directory, parameters: { ForceGrace: 'soon' } })).rejects.toThrow(
    'ForceGrace must be',
  );
  await expect(stat(join(directory, 'host.json'))).rejects.toThrow('ENOENT');
});

it('refuses to start what a later release has run, even aside, and leaves its data alone', async () => {
  await mkdir(directory);
  await writeFile(join(directory, 'host.json'), '{"format":2,"release":"10.0.0"}');
  for (const aside of [false, true])
    await expect(startHost({ directory, aside })).rejects.toThrow(
      `it runs Wisp 10.0.0, and this client is ${WISP_VERSION}`,
    );
  await expect(stat(join(directory, 'database'))).rejects.toThrow('ENOENT');
});

it('leaves data of a later format alone', async () => {
  await mkdir(directory);
  await writeFile(join(directory, 'host.json'), '{"format":3}');
  await expect(startHost({ directory })).rejects.toThrow('has format 3');
  await expect(stat(join(directory, 'database'))).rejects.toThrow('ENOENT');
});

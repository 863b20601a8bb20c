import { mkdtemp, readdir, readFile, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { boundedLog, MAX_LOG_BYTES } from '../../../infra/local/log.ts';

let directory: string;
beforeEach(async () => {
  directory = await mkdtemp(join(tmpdir(), 'wisp-files-'));
});
afterEach(() => rm(directory, { recursive: true }));

it('bounds the log, and keeps its newest lines', async () => {
  const path = join(directory, 'log');
  const log = boundedLog(path);
  for (let line = 0; line < 35; line++) log(`${'x'.repeat(MAX_LOG_BYTES / 10 - 10)} ${line}\n`);
  expect(await readdir(directory)).toEqual(['log', 'log.1']);
  for (const file of [path, `${path}.1`]) expect((await stat(file)).size).toBeLessThanOrEqual(MAX_LOG_BYTES);
  expect((await readFile(path, 'utf8')).match(/\d+/g)).toEqual(['30', '31', '32', '33', '34']);
});

import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterEach, beforeEach, expect, it, onTestFinished } from 'vitest';
import { bundleLoader } from '../../../infra/local/bundle.ts';
import { Database } from '../../../infra/local/database.ts';

let directory: string;
beforeEach(async () => {
  directory = await mkdtemp(join(tmpdir(), 'wisp-files-'));
});
afterEach(() => rm(directory, { recursive: true }));

it('gives each instance of a bundle its own state, environment and output', async () => {
  const path = join(directory, 'index.cjs');
  await writeFile(
    path,
    `let count = 0;
    exports.handler = () => {
      console.log('by console');
      process.stdout.write('by stream');
      return [++count, process.env, require('node:process').env.NAME, process.pid];
    };`,
  );
  const load = bundleLoader(path, 'handler');
  const output: string[] = [];
  const [first, second] = [load({ NAME: 'a' }, (text) => output.push(text)), load({ NAME: 'b' }, () => {})];
  expect(first()).toEqual([1, { NAME: 'a' }, 'a', process.pid]);
  expect(second()).toEqual([1, { NAME: 'b' }, 'b', process.pid]);
  expect(output).toEqual(['by console\n', 'by stream']);
});

it('runs a bundle as it was when the host started', async () => {
  const path = join(directory, 'index.cjs');
  await writeFile(path, `exports.handler = () => 'first build';`);
  const load = bundleLoader(path, 'handler');
  await rm(path);
  expect(load({}, () => {})()).toBe('first build');
});

it("keeps the database's files from a process that a function spawns", async () => {
  const database = await Database.open(directory);
  onTestFinished(() => database.close());
  const path = join(directory, 'index.cjs');
  await writeFile(
    path,
    `exports.handler = () => require('node:child_process').spawn('ls', ['-l', '/dev/fd/']);`,
  );
  const listing = await text(bundleLoader(path, 'handler')({}, () => {})().stdout);
  expect(listing).toContain('/dev/null');
  expect(listing).not.toContain(directory);
});

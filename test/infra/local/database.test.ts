import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ClassicLevel } from 'classic-level';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Database } from '../../../infra/local/database.ts';

let directory: string;
let database: Database;
let batches;
beforeEach(async () => {
  directory = await mkdtemp(join(tmpdir(), 'wisp-database-'));
  database = await Database.open(directory);
  batches = vi.spyOn(ClassicLevel.prototype, '_batch');
});
afterEach(async () => {
  batches.mockRestore();
  await database.close();
  await rm(directory, { recursive: true });
});

it('syncs every write, and gives one sync to the writes that wait together', async () => {
  const part = database.section('part');
  await Promise.all(Array.from({ length: 50 }, (_, key) => part.put(`${key}`, key)));
  expect(await part.read.values().all()).toHaveLength(50);
  expect(batches.mock.calls.map(([, { sync }]) => sync)).toEqual([true]);
});

it('lets a decision see every earlier write to its keys', async () => {
  const part = database.section<number>('part');
  await part.put('count', 0);
  const { key } = part.entry('count', undefined);
  const increment = () =>
    database.whenSettled([key], () => part.put('count', part.read.getSync('count') + 1));
  await Promise.all(Array.from({ length: 20 }, increment));
  expect(await part.read.get('count')).toBe(20);
});

it('refuses every write after one has failed, still reads, and writes again once reopened', async () => {
  const part = database.section('part');
  await part.put('kept', 1);
  batches.mockRejectedValueOnce(new Error('Input/output error'));
  await expect(part.put('torn', 2)).rejects.toThrow('cannot write to the database: Input/output error');
  await expect(part.delete('kept')).rejects.toThrow('Input/output error');
  expect([database.failure, await part.read.get('kept')]).toEqual(['Input/output error', 1]);

  await database.reopen();
  await part.put('later', 3);
  expect([database.failure, await part.read.values().all()]).toEqual([undefined, [1, 3]]);
});

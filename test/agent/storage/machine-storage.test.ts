import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { MachineStorage } from '../../../agent/storage/machine-storage.ts';

/** The storage's location is below a file, so nothing is ever mounted. Real mounts are in test/real. */
function onMachine(unused) {
  const directory = mkdtempSync(join(tmpdir(), 'wisp-storage-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  writeFileSync(join(directory, 'file'), '');
  const storage = new MachineStorage(directory, () => {});
  const location = join(directory, 'file', 'data');
  const source = { type: 'rootfs', sizeMib: 0, unused };
  const hook = { name: 'install', storage: [{ id: 'data/0', kind: 'filesystem', location, source }] };
  return {
    storage,
    provide: () => storage.provideFor(hook, new AbortController().signal),
    hasData: () => existsSync(join(directory, 'storage', 'data-0')),
  };
}

test('rootfs data goes only when a poll that is newer than its last hook no longer lists it', async () => {
  const { storage, provide, hasData } = onMachine(true);
  const before = performance.now();
  await expect(provide()).rejects.toThrow(/^cannot mount storage data\/0 at .*: ENOTDIR/);
  const sentAt = performance.now();
  for (const poll of [
    { sentAt: before, units: [{}] },
    { sentAt, units: [{}, { storage: ['data/0'] }] },
    { sentAt, units: [], keepInstance: true },
  ]) {
    await storage.follow(poll);
    expect(hasData()).toBe(true);
  }
  await storage.follow({ sentAt, units: [{}] });
  expect(hasData()).toBe(false);
});

test('data that a charm has had is not made afresh', async () => {
  const { provide, hasData } = onMachine(false);
  await expect(provide()).rejects.toThrow('its data has vanished from');
  expect(hasData()).toBe(false);
});

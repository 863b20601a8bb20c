import { readdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { expect } from 'vitest';
import { listProcesses } from '../../shared/contract/host/processes.ts';
import { HOUR } from '../../shared/contract/text/duration.ts';
import { eventually } from './cli.ts';
import { readTable, strayRecords } from './stray-records.ts';

const list = (directory) => readdir(directory).catch(() => []);

function awaitsUploadExpiry({ pk, value }) {
  if (pk !== 'work' || value.work.kind !== 'charm') return false;
  const wait = value.dueAt - Date.now();
  return wait > 0 && wait <= HOUR;
}

/**
 * Waits until the controller has no record, blob, directory or process beyond what still exists, its stated
 * history and its leftovers. `released` are the directories that were handed to the user. With `unusedUploads`,
 * an upload's mark may stay until its URL expires.
 */
export function expectNoResidue(controller, { released = [], unusedUploads = false } = {}) {
  const cloud = controller.cloudDirectory;
  return eventually(async () => {
    const records = await readTable(controller.dataDirectory);
    const checked = unusedUploads ? records.filter((record) => !awaitsUploadExpiry(record)) : records;
    expect(await strayRecords(controller.dataDirectory, checked)).toEqual([]);

    const of = (kind) =>
      records.filter(({ pk, sk }) => !pk.startsWith('presence') && sk.startsWith(`${kind}#`));
    const resources = of('resource').map(({ value }) => `${value.kind}s/${value.id}`);
    const units = of('machine').flatMap(({ value }) =>
      value.units.map((unit) => `machines/${value.resource}/units/${unit.replace('/', '-')}`),
    );
    const accounted = new Set([...resources, ...units, ...released.map((path) => relative(cloud, path))]);

    const within = async (folder) => (await list(join(cloud, folder))).map((name) => `${folder}/${name}`);
    const machines = await within('machines');
    const unitDirectories = await Promise.all(machines.map((machine) => within(`${machine}/units`)));
    const directories = [...machines, ...(await within('volumes')), ...unitDirectories.flat()];
    expect(directories.filter((path) => !accounted.has(path))).toEqual([]);

    const owners = (await listProcesses()).flatMap(({ tag }) =>
      tag?.startsWith(`${cloud}/`)
        ? [/^machines\/[^/]+(?:\/units\/[^/]+)?/.exec(relative(cloud, tag))[0]]
        : [],
    );
    expect(owners.filter((owner) => !accounted.has(owner))).toEqual([]);
  });
}

import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { ApiError } from '../shared/api/client.ts';
import { CharmArchive } from '../shared/charm/archive.ts';
import { messageOf } from '../shared/errors.ts';
import { downloadFile } from '../shared/host/download.ts';
import { ensureFile, exists, ifMissing, makePrivateDirectory, removeTree } from '../shared/host/files.ts';
import { parseJson } from '../shared/text/json.ts';
import { moveInto, removeDropped, withParents } from './charm-files.ts';
import { charmDirectory, type Machine, unitDirectory } from './machine.ts';

/** A missing hook counts as success, so the loss of one of these must not go unnoticed. */
const VITAL = /^(?:dispatch|metadata\.yaml|hooks(?:\/[^/]+)?)$/;

/** Exists only while the directory holds the whole of one charm. */
const RECEIPT = 'charm.json';
const receipt = z.object({ format: z.literal(1), sha256: z.string(), vital: z.array(z.string()) });
/** Every path that an archive may have put in the directory. */
const INVENTORY = 'charm-files.json';
const inventory = z.object({ format: z.literal(1), paths: z.array(z.string()) });

export async function hasCharm(machine: Machine, unit: string): Promise<boolean> {
  const installed = await readRecord(join(unitDirectory(machine, unit), RECEIPT), receipt);
  if (!installed || installed.sha256 !== machine.poller.unit(unit)?.charm.sha256) return false;
  const paths = ['.', ...installed.vital].map((path) => join(charmDirectory(machine, unit), path));
  return (await Promise.all(paths.map(exists))).every(Boolean);
}

/** Installs, mends or replaces the unit's charm. Its directory keeps what hooks wrote there. */
export async function installCharm(machine: Machine, unit: string, signal: AbortSignal): Promise<void> {
  const charm = machine.poller.unit(unit)?.charm;
  if (!charm) return;
  const staging = join(unitDirectory(machine, unit), 'staging');
  const [file, unpacked] = [join(staging, 'archive'), join(staging, 'charm')];
  try {
    await removeTree(staging);
    await makePrivateDirectory(unpacked);
    const { url } = await machine.controller.call('charmUrl', { unit }, signal);
    await downloadFile(url, file, charm, signal);
    const paths = await CharmArchive.using(file, async (archive) => {
      await archive.unpack(unpacked);
      return withParents(archive.layout.entries.map(({ path }) => path));
    });
    // In turn, so that nothing of this unit's starts from a directory that holds parts of two charms.
    await machine.hookTurns.take(signal, () => putInPlace(machine, unit, { unpacked, paths, ...charm }));
  } catch (error) {
    if (error instanceof ApiError) throw error;
    throw new Error(`cannot install the charm: ${messageOf(error)}`);
  } finally {
    // The next try begins by removing it, and reports what stands in the way.
    await removeTree(staging).catch(() => {});
  }
}

/** An agent that is killed anywhere in here finds no receipt and a full inventory, and does it all again. */
async function putInPlace(
  machine: Machine,
  unit: string,
  { unpacked, paths, sha256 }: { unpacked: string; paths: Set<string>; sha256: string },
): Promise<void> {
  const directory = charmDirectory(machine, unit);
  const receiptPath = join(unitDirectory(machine, unit), RECEIPT);
  const inventoryPath = join(unitDirectory(machine, unit), INVENTORY);
  const list = (listed: Iterable<string>): Promise<void> =>
    ensureFile(inventoryPath, JSON.stringify({ format: 1, paths: [...listed] }));

  const mending = (await readRecord(receiptPath, receipt))?.sha256 === sha256;
  const previous = new Set([...((await readRecord(inventoryPath, inventory))?.paths ?? []), ...paths]);
  await list(previous);
  await rm(receiptPath, { force: true });
  await makePrivateDirectory(directory);
  await removeDropped(directory, previous, paths);
  await moveInto(unpacked, directory, mending ? 'keep' : 'replace');
  await list(paths);
  const vital = [...paths].filter((path) => VITAL.test(path));
  await ensureFile(receiptPath, JSON.stringify({ format: 1, sha256, vital }));
}

async function readRecord<Value>(path: string, schema: z.ZodType<Value>): Promise<Value | undefined> {
  return schema.safeParse(parseJson(await readFile(path, 'utf8').catch(ifMissing))).data;
}

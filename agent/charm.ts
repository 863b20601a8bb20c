import { join } from 'node:path';
import * as z from 'zod';
import { ApiError } from '../shared/contract/api/client.ts';
import { CharmArchive } from '../shared/contract/charm/archive.ts';
import { messageOf } from '../shared/contract/errors.ts';
import { downloadFile } from '../shared/contract/host/download.ts';
import {
  ensureFile,
  makeDirectories,
  makePrivateDirectory,
  removeForGood,
  removeTree,
  withParents,
} from '../shared/contract/host/files.ts';
import { runTool } from '../shared/contract/host/run-tool.ts';
import { counted } from '../shared/contract/text/words.ts';
import { moveInto, removeDropped, setAside } from './charm-files.ts';
import {
  type CheckedFile,
  changedFiles,
  lacksVitalFile,
  type Receipt,
  readFiles,
  readReceipt,
  readRecord,
  receiptPath,
  rereadFiles,
  stillChecked,
  writeReceipt,
} from './charm-receipt.ts';
import { charmDirectory, type Machine, unitDirectory, unitHome } from './machine.ts';
import { syncFileSystems } from './sync.ts';

/** Every path that an archive may have put in the directory. */
const INVENTORY = 'charm-files.json';
const inventory = z.object({ format: z.literal(1), paths: z.array(z.string()) });
const DAMAGED_FILES_NAMED = 5;

/** An archive, unpacked beside the charm's directory. */
interface Staged {
  sha256: string;
  directory: string;
  paths: Set<string>;
  files: CheckedFile[];
}

/** Units whose files this agent has hashed once. A crash can damage a file without changing its size or ctime. */
const verifiedUnits = new Set<string>();

/** Whether the unit's charm is on disk, and undamaged. */
export async function hasCharm(machine: Machine, unit: string): Promise<boolean> {
  const { sha256, files } = (await readReceipt(unitDirectory(machine, unit))) ?? {};
  if (!sha256 || !files || sha256 !== machine.poller.unit(unit)?.charm.sha256) return false;
  const known = verifiedUnits.has(unit) ? files : files.map((file) => ({ ...file, stamp: '' }));
  const found = await rereadFiles(charmDirectory(machine, unit), known);
  if (changedFiles(files, found).length > 0) return false;
  verifiedUnits.add(unit);
  return true;
}

/** Call it after each hook or task, so that its changes to the charm's files are not later taken for damage. */
export async function acceptOwnChanges(machine: Machine, unit: string): Promise<void> {
  const { sha256, files } = (await readReceipt(unitDirectory(machine, unit))) ?? {};
  if (!sha256 || !files) return;
  const found = await rereadFiles(charmDirectory(machine, unit), files);
  if (!lacksVitalFile(files, found))
    await writeReceipt(unitDirectory(machine, unit), sha256, stillChecked(files, found));
}

/** Installs, mends or replaces the unit's charm. Its directory keeps what hooks wrote there. */
export async function installCharm(machine: Machine, unit: string, signal: AbortSignal): Promise<void> {
  const charm = machine.poller.unit(unit)?.charm;
  if (!charm) return;
  const staging = join(unitHome(machine, unit), 'staging');
  const [file, directory] = [join(staging, 'archive'), join(staging, 'charm')];
  try {
    await removeTree(staging);
    await makePrivateDirectory(directory);
    const { url } = await machine.controller.call('charmUrl', { unit }, signal);
    await downloadFile(url, file, charm, signal);
    const paths = await CharmArchive.using(file, async (archive) => {
      await archive.unpack(directory);
      return withParents(archive.layout.entries.map(({ path }) => path));
    });
    await removeTree(file);
    // Workloads run a charm's files as other users, whatever umask it was packed under.
    if (machine.config.ownsMachine) await runTool('chmod', '-R', 'go+rX,go-w', '--', directory);
    const files = [...(await readFiles(directory, paths)).values()];
    // Under the machine's hook lock, so that no hook starts from a directory that holds parts of two charms.
    await machine.hookTurns.take(signal, () =>
      putInPlace(machine, unit, { ...charm, directory, paths, files }),
    );
  } catch (error) {
    if (error instanceof ApiError) throw error;
    throw new Error(`cannot install the charm: ${messageOf(error)}`);
  } finally {
    // A failure here is reported by the next install, which begins by removing the same directory.
    await removeTree(staging).catch(() => {});
  }
}

async function putInPlace(machine: Machine, unit: string, staged: Staged): Promise<void> {
  const directory = charmDirectory(machine, unit);
  const installed = await readReceipt(unitDirectory(machine, unit));
  makeDirectories(directory, 0o755);
  await (installed?.sha256 === staged.sha256
    ? mend(machine, unit, staged, installed)
    : replace(machine, unit, staged));
  // The receipt vouches for the files, so they reach the disk first.
  await syncFileSystems(directory);
  const found = await rereadFiles(directory, staged.files);
  await writeReceipt(unitDirectory(machine, unit), staged.sha256, stillChecked(staged.files, found));
}

/**
 * Safe against a crash: the next agent finds no receipt and an inventory of both charms' paths, and replaces
 * the charm again.
 */
async function replace(machine: Machine, unit: string, staged: Staged): Promise<void> {
  const directory = charmDirectory(machine, unit);
  const inventoryPath = join(unitDirectory(machine, unit), INVENTORY);
  const list = (listed: Iterable<string>): Promise<void> =>
    ensureFile(inventoryPath, JSON.stringify({ format: 1, paths: [...listed] }));

  const previous = new Set([...((await readRecord(inventoryPath, inventory))?.paths ?? []), ...staged.paths]);
  await list(previous);
  await removeForGood(receiptPath(unitDirectory(machine, unit)));
  await removeDropped(directory, previous, staged.paths);
  await moveInto(staged.directory, directory, 'replace');
  await list(staged.paths);
}

/** What looks like damage may be someone's edit, so each such file is set aside and not deleted. */
async function mend(machine: Machine, unit: string, staged: Staged, installed: Receipt): Promise<void> {
  const directory = charmDirectory(machine, unit);
  const aside = join(unitHome(machine, unit), 'damaged');
  const damaged = await damagedFiles(directory, staged, installed);
  for (const path of damaged) await setAside(directory, path, aside);
  await moveInto(staged.directory, directory, 'keep');
  if (damaged.length === 0) return;
  const named = damaged.slice(0, DAMAGED_FILES_NAMED).join(', ');
  const message = `restored ${counted(damaged.length, 'damaged charm file')}, such as ${named}; what was left of them is in ${aside}`;
  machine.log.add({ level: 'WARNING', unit, source: 'agent', message });
}

/** If the receipt lists no files, a hook's change cannot be told from damage, so only a lost or emptied file counts. */
async function damagedFiles(directory: string, staged: Staged, { files }: Receipt): Promise<string[]> {
  const found = await readFiles(directory, staged.paths);
  return files
    ? changedFiles(files, found)
    : changedFiles(staged.files, found).filter((path) => !found.get(path)?.content);
}

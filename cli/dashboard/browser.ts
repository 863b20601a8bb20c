import { rmSync } from 'node:fs';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import open from 'open';

/**
 * Every user of the host can read a program's arguments, so the browser is given a private file that redirects
 * to the link.
 */
export async function openInBrowser(link: string): Promise<void> {
  const directory = await mkdtemp(join(tmpdir(), 'wisp-dashboard-'));
  process.once('exit', () => rmSync(directory, { recursive: true, force: true }));
  const file = join(directory, 'open.html');
  const page = `<!doctype html><title>Wisp</title><meta http-equiv="refresh" content="0;url=${link}">\n`;
  await writeFile(file, page, { mode: 0o600 });
  await open(file);
}

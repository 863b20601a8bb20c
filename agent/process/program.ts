import { constants } from 'node:fs';
import { access, open, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { exists, ifMissing } from '../../shared/contract/host/files.ts';

/** Gives the file to run, or undefined when the charm has neither `dispatch` nor this one, such as `hooks/install`. */
export async function findProgram(charm: string, own: string): Promise<string | undefined> {
  for (const program of ['dispatch', own]) {
    if (!(await exists(join(charm, program)))) continue;
    await checkProgram(charm, program);
    return join(charm, program);
  }
  if (!(await exists(charm))) throw new Error("the charm's directory has vanished");
  return undefined;
}

/** Names the causes for which the kernel says only "no such file" or "permission denied". */
async function checkProgram(charm: string, program: string): Promise<void> {
  const path = join(charm, program);
  if (!(await stat(path).catch(ifMissing))?.isFile()) throw new Error(`${program} is not a file`);
  if (!(await isExecutable(path))) throw new Error(`${program} is not executable (use chmod +x)`);
  const line = await readFirstLine(path);
  if (line.startsWith('\uFEFF#!'))
    throw new Error(`${program} starts with a byte-order mark (save it without one)`);
  if (!line.startsWith('#!')) return;
  if (line.endsWith('\r')) throw new Error(`${program} has CRLF line endings (save it with LF)`);
  // To the kernel, a no-break space is part of the name.
  const [interpreter = ''] = /[^ \t]+/.exec(line.slice(2)) ?? [];
  if (!(await isExecutable(resolve(charm, interpreter)))) {
    throw new Error(`${program} needs the interpreter ${interpreter}, which is missing or not executable`);
  }
}

function isExecutable(path: string): Promise<boolean> {
  return access(path, constants.X_OK).then(
    () => true,
    () => false,
  );
}

async function readFirstLine(path: string): Promise<string> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(256));
    return buffer.toString('utf8', 0, bytesRead).split('\n')[0] ?? '';
  } finally {
    await file.close();
  }
}

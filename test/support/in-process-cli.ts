// The CLI's source in the test's own process, against a control plane.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { errorLines } from '../../cli/errors.ts';
import { fullProgram } from '../../cli/program.ts';

/** What a client stores of a control plane's admin. */
export function recordOf(plane, name) {
  return { name, uuid: plane.uuid, apiUrl: plane.engines.apiUrl, user: 'admin', token: plane.adminToken };
}

/** Makes `home` this process's WISP_HOME, with these controllers. The first is the current one. */
export function useHome(home, controllers) {
  const settings = { version: 1, currentController: controllers[0]?.name, controllers, bootstrapping: [] };
  mkdirSync(home, { recursive: true });
  writeFileSync(join(home, 'client.json'), JSON.stringify(settings));
  vi.stubEnv('WISP_HOME', home);
}

/** Runs a command. `error` is what it would print on failing. */
export async function runWisp(words, action = words[0]) {
  const printed = { stdout: '', stderr: '', error: undefined };
  const spies = ['stdout', 'stderr'].map((stream) =>
    vi.spyOn(process[stream], 'write').mockImplementation((text) => {
      printed[stream] += text;
      return true;
    }),
  );
  try {
    await (await fullProgram()).parseAsync(words, { from: 'user' });
  } catch (error) {
    printed.error = errorLines(error, action).join('\n');
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
  return printed;
}

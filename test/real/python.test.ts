// Charms that use ops and charmhelpers, driven by jubilant with Wisp as `juju`. python/test_charms.py has the cases.

import { spawn } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ROOT, Running, startController, WISP } from '../support/cli.ts';
import { requireProgram } from '../support/programs.ts';

const CASES = join(ROOT, 'test/real/python/test_charms.py');
/** Each charm, and the library that it carries in venv/, as charmcraft would pack it. */
const CHARMS = {
  'examples/store': undefined,
  'examples/guestbook': 'ops',
  'test/real/python/doorbell': 'ops',
  'test/real/python/inspector': 'charmhelpers',
};
let wisp;

beforeAll(async () => {
  wisp = await startController({ config: { isolation: 'namespaces' } });
  for (const [source, library] of Object.entries(CHARMS)) {
    const charm = join(wisp.scratch, basename(source));
    cpSync(join(ROOT, source), charm, { recursive: true, verbatimSymlinks: true });
    if (library)
      cpSync(join(requireProgram('charm-libraries'), library), join(charm, 'venv'), { recursive: true });
  }
  mkdirSync(join(wisp.scratch, 'bin'));
  symlinkSync(WISP, join(wisp.scratch, 'bin/juju'));
});
afterAll(() => wisp?.stop());

const names = [...readFileSync(CASES, 'utf8').matchAll(/def (test_\w+)/g)].map(([, name]) => name);

test.each(names)('%s', async (name) => {
  const env = { PATH: `${wisp.scratch}/bin:${process.env.PATH}`, WISP_HOME: wisp.home, LANG: 'C.UTF-8' };
  const python = spawn(requireProgram('jubilant-python'), [CASES, `Charms.${name}`], {
    cwd: wisp.scratch,
    env,
  });
  const { code, output } = await new Running(python).result;
  expect(code, output).toBe(0);
  expect((await wisp.json('models')).models).toEqual([]);
});

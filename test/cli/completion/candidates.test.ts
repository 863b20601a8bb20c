// Names from a controller, and the real shells, are tested in test/install/.

import { expect, it, vi } from 'vitest';
import { candidatesFor } from '../../../cli/completion/candidates.ts';
import { fromJuju } from '../../../cli/juju/command-line.ts';
import { fullProgram } from '../../../cli/program.ts';

vi.stubEnv('WISP_HOME', '/nonexistent/wisp');
const program = await fullProgram();

it.each([
  ['destroy-', ['destroy-controller', 'destroy-model']],
  ['help destroy-m', ['destroy-model']],
  ['relat', ['relate']],
  ['--v', ['--version']],
  ['destroy-model shop --no-', ['--no-prompt', '--no-wait']],
  ['status --format ', ['json', 'tabular', 'yaml']],
  ['status -m shop --format=j', ['--format=json']],
  ['completion ', ['bash', 'fish', 'zsh']],
  ['exec -- ls --', []],
  ['no-such-command ', []],
  ['remove-unit with-no-controller', []],
])('completes %j', async (line, expected) => {
  const candidates = await candidatesFor(program, line.split(' '));
  expect(candidates.map(({ word }) => word).sort()).toEqual(expected);
});

it.each([
  ['staus', 'status'],
  ['help staus', 'status'],
  ['destory-model shop', 'destroy-model'],
  ['destroy-model shop --forse', '--force'],
  ['status --formt=json', '--format'],
])('answers %j with %s', async (line, meant) => {
  const fresh = await fullProgram();
  const parsing = fresh.parseAsync(fromJuju(fresh, line.split(' ')), { from: 'user' });
  await expect(parsing).rejects.toThrow(`Did you mean ${meant}?`);
});

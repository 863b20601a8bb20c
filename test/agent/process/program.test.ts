import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../../agent/process/program.ts';
import { forAllAsync } from '../../support/properties.ts';

test('a hook is refused for its first line just when the kernel cannot start it', async () => {
  const charm = mkdtempSync(join(tmpdir(), 'wisp-shebang-'));
  onTestFinished(() => rmSync(charm, { recursive: true }));
  symlinkSync('/bin/true', join(charm, 'python'));
  const line = fc.tuple(
    fc.constantFrom('#!', '#! ', '#!\t', '#!\u00a0'),
    fc.constantFrom('/bin/true', 'python', './python', 'absent'),
    fc.constantFrom('', ' ', ' -e', '\t-e -u', '\u00a0-e', '\f', '\r'),
    fc.constantFrom('\n', '\nexit 1\n'),
  );
  await forAllAsync(line, async (parts) => {
    const dispatch = join(charm, 'dispatch');
    writeFileSync(dispatch, parts.join(''), { mode: 0o755 });
    const starts = spawnSync(dispatch, { cwd: charm }).status === 0;
    expect(await findProgram(charm, 'hooks/install').catch(({ message }) => message)).toEqual(
      starts ? dispatch : expect.stringMatching(/^dispatch (needs the interpreter|has CRLF)/),
    );
  });
});

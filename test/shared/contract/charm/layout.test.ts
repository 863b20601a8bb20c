import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { CharmArchive } from '../../../../shared/contract/charm/archive.ts';
import { CharmLayout } from '../../../../shared/contract/charm/layout.ts';
import { WispError } from '../../../../shared/contract/errors.ts';
import { forAll, forAllAsync, readOrRefuse, textLike } from '../../../support/properties.ts';
import { rawZip } from './zip.ts';

const FIXED = { a: 'directory', 'a/b': 'directory', file: 'file', 'a/file': 'file' };
const LINKS = ['x', 'a/y', 'a/b/z'];

function scratch() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'wisp-layout-')));
  onTestFinished(() => rmSync(root, { recursive: true }));
  return root;
}

test("any name in an archive is refused, or is the same file within the charm's directory", async () => {
  const file = join(scratch(), 'a.charm');
  const outcomes = new Set();
  await forAllAsync(
    textLike('src/charm.py', './hooks//install', 'lib\\é.py', 'a/../../b', '/etc/a'),
    async (name) => {
      writeFileSync(file, rawZip([{ name }]));
      const entries = await readOrRefuse(
        () => CharmArchive.using(file, async ({ layout }) => layout.entries),
        WispError,
      );
      outcomes.add(entries === undefined);
      for (const { path } of entries ?? [])
        expect(`/charm/${path}`).toBe(resolve('/charm', name.toWellFormed().replaceAll('\\', '/')));
    },
  );
  expect(outcomes.size).toBe(2);
});

test('any links are refused if they lead out of the charm, or lead where the kernel takes them', () => {
  const root = scratch();
  mkdirSync(join(root, 'a/b'), { recursive: true });
  for (const file of ['file', 'a/file']) writeFileSync(join(root, file), '');
  const part = fc.constantFrom('..', '..', '.', 'a', 'b', 'file', 'x', 'y', 'z');
  const target = fc.array(part, { minLength: 1, maxLength: 3 }).map((parts) => parts.join('/'));
  const outcomes = new Set();

  forAll(
    fc.tuple(target, target, target),
    (targets) => {
      const layout = new CharmLayout();
      for (const [path, kind] of Object.entries(FIXED)) layout.add({ path, kind, size: 0 });
      for (const [index, path] of LINKS.entries()) {
        layout.add({ path, kind: 'link', size: 0, target: targets[index] });
        rmSync(join(root, path), { force: true });
        symlinkSync(targets[index], join(root, path));
      }
      for (const path of LINKS) {
        const real = readOrRefuse(() => realpathSync.native(join(root, path)), Error);
        const found = readOrRefuse(() => layout.find(path)?.path ?? '', WispError);
        // A link that leads nowhere does no harm.
        if (real === undefined) continue;
        const within = relative(root, real);
        expect(found).toBe(within.startsWith('..') ? undefined : within);
        outcomes.add(found === undefined);
      }
    },
    300,
  );
  expect(outcomes.size).toBe(2);
});

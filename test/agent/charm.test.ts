import { createHash } from 'node:crypto';
import { chmodSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ScriptedMachine } from './scripted-machine.ts';

let machine;
beforeAll(async () => {
  machine = await ScriptedMachine.start();
});
afterAll(() => machine.stop());

let versions = 0;
const LISTING = `find . ! -type d ! -name dispatch ! -name metadata.yaml ! -name .juju-charm | sort | while read -r path; do
  if [ -L "$path" ]; then echo "$path ->"; else echo "$path $(cat "$path")"; fi; done`;

async function giveCharm(files, links = {}) {
  const path = machine.charms.write(`app-v${++versions}`, { all: '. "$SHARED/script.app-0"', files });
  for (const [link, target] of Object.entries(links)) symlinkSync(target, join(path, link));
  await machine.addUnit('app/0', path);
  await machine.untilPolls(2);
}

test("a new charm replaces the old one's files, and keeps what hooks wrote", async () => {
  await giveCharm(
    { same: '1', 'gone/file': '1', 'used/file': '1', 'moved/file': '1', 'to-file/x': '1', 'to-folder': '1' },
    { lib: 'used' },
  );
  await machine.output(
    `echo db >.unit-state.db; echo own >used/cache; mv moved "$SHARED"; ln -s "$SHARED/moved" moved`,
  );
  await giveCharm({ same: '2', 'to-file': '2', 'to-folder/x': '2', 'lib/file': '2' });
  expect((await machine.output(`${LISTING}; ls -d gone 2>/dev/null || :`)).split('\n')).toEqual([
    './.unit-state.db db',
    './lib/file 2',
    './same 2',
    './to-file 2',
    './to-folder/x 2',
    './used/cache own',
    '',
  ]);
  expect(machine.charms.read('moved/file')).toBe('1');
});

test('an upgrade that was cut short leaves nothing of its charm under the next', async () => {
  const unit = join(machine.directory, 'units/app-0');
  await machine.output('rm -r used');
  await giveCharm({ same: '2', 'z/file': '2' });
  await machine.output('true');
  // What an agent leaves when it is killed while it moves a charm with the file `half` into place.
  const inventory = join(unit, 'charm-files.json');
  const listed = JSON.parse(readFileSync(inventory, 'utf8'));
  writeFileSync(inventory, JSON.stringify({ ...listed, paths: [...listed.paths, 'half'] }));
  writeFileSync(join(unit, 'charm/half'), '3');
  writeFileSync(join(unit, 'charm/same'), '3');
  mkdirSync(join(unit, 'staging/charm'), { recursive: true });
  // Last, since this agent lives, and may begin to mend as soon as it misses the receipt.
  rmSync(join(unit, 'charm.json'));
  // It may have checked its disk for one more hook already.
  await machine.output('true');
  expect(await machine.output(LISTING)).toBe('./.unit-state.db db\n./same 2\n./z/file 2\n');
});

const charmFile = (path) => join(machine.directory, 'units/app-0/charm', path);
const warnings = () => machine.lines.filter(({ level }) => level === 'WARNING');

/** With no agent, as after a power cut. */
async function damageAtRest(damage) {
  await machine.output('true');
  await machine.stopAgent();
  damage();
  await machine.startAgent();
}

test.each([
  ['an emptied dispatch', () => writeFileSync(charmFile('dispatch'), '')],
  ['a dispatch that is cut short', () => writeFileSync(charmFile('dispatch'), '#!/bin/sh\n')],
  ['a dispatch that may not run', () => chmodSync(charmFile('dispatch'), 0o644)],
  ['other bytes of the same length', () => writeFileSync(charmFile('z/file'), '\0')],
  ['a lost file', () => rmSync(charmFile('same'))],
  [
    "a file in a directory's place",
    () => {
      rmSync(charmFile('z'), { recursive: true });
      writeFileSync(charmFile('z'), '');
    },
  ],
])('restores %s before the next hook, and says so', async (_, damage) => {
  const before = warnings().length;
  await damageAtRest(damage);
  expect(await machine.output(LISTING)).toBe('./.unit-state.db db\n./same 2\n./z/file 2\n');
  await expect
    .poll(() => warnings().slice(before))
    .toMatchObject([{ unit: 'app/0', message: expect.stringMatching(/^restored 1 damaged charm file/) }]);
});

test("keeps a hook's change to a file of the charm, and sets anyone else's aside", async () => {
  await machine.output('echo own >same');
  await damageAtRest(() => writeFileSync(charmFile('z/file'), 'edited'));
  expect(await machine.output('cat same z/file ../damaged/z/file')).toBe('own\n2edited');
});

test('restores a dispatch that a hook has emptied', async () => {
  await machine.output('rm dispatch; : >dispatch');
  expect(await machine.output('cat same')).toBe('own\n');
});

test('restores an emptied file under a receipt of 0.1.0, which lists none, and keeps a changed one', async () => {
  await damageAtRest(() => {
    const path = charmFile('../charm.json');
    const { format, sha256 } = JSON.parse(readFileSync(path, 'utf8'));
    writeFileSync(path, JSON.stringify({ format, sha256, vital: ['dispatch', 'metadata.yaml'] }));
    writeFileSync(charmFile('dispatch'), '');
  });
  expect(await machine.output('cat same')).toBe('own\n');
});

test('resource-get checks the hash, downloads once, and mends a copy that was changed', async () => {
  let content = 'first';
  let downloads = 0;
  const server = createServer((_, response) => {
    downloads++;
    response.end(content);
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  const offer = (promised) => {
    const sha256 = createHash('sha256').update(promised).digest('hex');
    const file = {
      url: `http://127.0.0.1:${server.address().port}`,
      filename: 'site.tgz',
      sha256,
      size: promised.length,
    };
    machine.overrides.resourceUrl = ({ name }) => ({ body: name === 'site' ? { file } : {} });
  };
  const path = join(machine.directory, 'units/app-0/resources/site/site.tgz');
  try {
    offer('first');
    expect(await machine.output('resource-get site; cat "$(resource-get site)"')).toBe(`${path}first`);
    expect(downloads).toBe(1);
    expect(await machine.output('echo x >"$(resource-get site)"; cat "$(resource-get site)"')).toBe('first');
    offer('other');
    expect(await machine.output('resource-get site 2>&1 || echo $?')).toMatch(
      /^ERROR could not download resource: the download's SHA-256 hash is .*\n1\n$/,
    );
    expect(readFileSync(path, 'utf8')).toBe('first');
    content = 'other';
    expect(await machine.output('cat "$(resource-get site)"')).toBe('other');
    expect(await machine.output('resource-get nope 2>&1 || resource-get 2>&1 || echo $?')).toBe(
      'ERROR could not download resource: resource "app/nope" not found\nERROR missing required resource name\n2\n',
    );
  } finally {
    server.close();
  }
});

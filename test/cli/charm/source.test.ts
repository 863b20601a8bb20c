import { execFileSync } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { openCharm } from '../../../cli/charm/source.ts';
import { charmDescription } from '../../../shared/contract/api/schemas/charm.ts';
import { CharmArchive } from '../../../shared/contract/charm/archive.ts';
import { LIMITS } from '../../../shared/contract/limits.ts';
import { rawZip } from '../../shared/contract/charm/zip.ts';

const scratch = fs.mkdtempSync(join(tmpdir(), 'wisp-source-'));
afterAll(() => fs.rmSync(scratch, { recursive: true }));
const newPath = () => join(scratch, randomUUID());

function directory(files) {
  const root = newPath();
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), content);
  }
  return root;
}

function archive(entries, edit = (bytes) => bytes) {
  const path = newPath();
  fs.writeFileSync(path, edit(rawZip([{ name: 'metadata.yaml', content: 'name: app' }, ...entries])));
  return path;
}

async function describeCharm(files) {
  const { description, dispose } = await openCharm(directory({ 'metadata.yaml': 'name: app', ...files }));
  await dispose();
  return charmDescription.parse(description);
}

describe('a directory', () => {
  test('is packed with its modes and links, without version control, to the same hash each time', async () => {
    const root = directory({
      'metadata.yaml': 'name: app',
      'src/é.sh': 'x',
      '.git/HEAD': '',
      '.tox/log': '',
      'hooks/.keep': '',
    });
    fs.chmodSync(join(root, 'src/é.sh'), 0o750);
    fs.symlinkSync('../src/é.sh', join(root, 'hooks/install'));
    const charm = await openCharm(root);
    fs.utimesSync(join(root, 'metadata.yaml'), 1, 1);
    const again = await openCharm(root);
    const unpacked = newPath();
    await CharmArchive.using(charm.archivePath, (opened) => opened.unpack(unpacked));
    const bytes = fs.readFileSync(charm.archivePath);
    await Promise.all([charm.dispose(), again.dispose()]);

    expect(again).toMatchObject({
      size: bytes.length,
      sha256: createHash('sha256').update(bytes).digest('hex'),
    });
    expect(fs.readdirSync(unpacked)).toEqual(['hooks', 'metadata.yaml', 'src']);
    expect(fs.readlinkSync(join(unpacked, 'hooks/install'))).toBe('../src/é.sh');
    expect(fs.statSync(join(unpacked, 'hooks/install')).mode & 0o777).toBe(0o750);
    expect(fs.existsSync(charm.archivePath)).toBe(false);
  });

  test.each([
    [(path) => fs.symlinkSync('../other', path), 'the link "odd" leads out of'],
    [(path) => execFileSync('mkfifo', [path]), '"odd" is not a file, a directory or a link'],
    [(path) => execFileSync('truncate', ['-s', '3G', path]), 'larger than the limit of 2048 MiB unpacked'],
  ])('is refused for what it holds (%#)', async (make, message) => {
    const root = directory({ 'metadata.yaml': 'name: app' });
    make(join(root, 'odd'));
    await expect(openCharm(root)).rejects.toThrow(message);
  });

  test('that is missing, is no charm or is unbuilt source is refused', async () => {
    await expect(openCharm(newPath())).rejects.toMatchObject({ name: 'WispError', code: 'not-found' });
    await expect(openCharm(directory({ README: '' }))).rejects.toThrow('there is no metadata.yaml');
    await expect(openCharm(directory({ 'charmcraft.yaml': 'name: app' }))).rejects.toThrow('must be packed');
    const source = directory({ 'metadata.yaml': 'name: app', 'src/charm.py': '', '.venv/bin/activate': '' });
    fs.symlinkSync('/usr/bin/python3', join(source, '.venv/bin/python'));
    await expect(openCharm(source)).rejects.toThrow('must be packed');
  });
});

describe('an archive', () => {
  test('is used in place, and may hold links that stay inside', async () => {
    const path = archive([
      { name: './venv/lib/options', content: 'options: {a: {}}' },
      { name: 'venv/lib64', link: 'lib' },
      { name: 'config.yaml', link: 'venv/lib64/../lib/options' },
    ]);
    const charm = await openCharm(path);
    await charm.dispose();
    expect(charm).toMatchObject({ archivePath: path, description: { options: { a: { type: 'string' } } } });
    expect(fs.existsSync(path)).toBe(true);
  });

  test.each([
    [[{ name: '../x' }], 'the entry "../x" leads out of'],
    [[{ name: 'a\\..\\..\\x' }], 'leads out of'],
    [[{ name: '/x' }], 'the entry "/x" leads out of'],
    [[{ name: 'x', link: '/tmp' }], 'the link "x" leads out of'],
    [[{ name: 'a/x', link: '../..' }], 'the link "a/x" leads out of'],
    [
      [
        { name: 'x', link: 'a/up/..' },
        { name: 'a/up', link: '..' },
      ],
      'the link "x" leads out of',
    ],
    [
      [
        { name: 'x', link: 'y' },
        { name: 'y', link: 'x' },
      ],
      'leads in a circle',
    ],
    [[{ name: 'x/file' }, { name: 'x', link: 'y' }], '"x/file" is inside "x", which is a link'],
    [[{ name: './metadata.yaml' }], '"metadata.yaml" appears twice'],
    [[{ name: 'x', mode: 0o020644 }], 'is not a file, a directory or a link'],
    [[{ name: 'x', size: LIMITS.unpackedBytes }], 'larger than the limit'],
    [[{ name: 'x', content: Buffer.alloc(1e6), size: 10 }], 'damaged at "x" (too many bytes'],
    [[{ name: 'x', content: 'a', checksum: 1 }], 'damaged at "x" (wrong checksum)'],
  ])('is refused for its entries (%#)', async (entries, message) => {
    await expect(openCharm(archive(entries))).rejects.toMatchObject({
      name: 'WispError',
      message: expect.stringContaining(message),
    });
  });

  test('that is cut short, empty or too large is refused', async () => {
    for (const end of [-10, 0]) {
      await expect(openCharm(archive([], (bytes) => bytes.subarray(0, end)))).rejects.toThrow(
        'not a readable zip',
      );
    }
    const path = archive([]);
    fs.truncateSync(path, LIMITS.archiveBytes + 1);
    await expect(openCharm(path)).rejects.toThrow('larger than the limit of 512 MiB');
  });
});

describe('the description', () => {
  test('has the endpoints and storage of metadata.yaml', async () => {
    const metadata = `name: app
subordinate: yes
provides: {on: kv}
requires: {juju-info: {interface: juju-info, scope: container, limit: 1, optional: true}}
peers:
storage:
  data: {type: filesystem, location: /srv, minimum-size: 1.5G}
  disks: {type: block, multiple: {range: 0-}}
  logs: {type: filesystem, multiple: {range: 2}}`;
    expect(await describeCharm({ 'metadata.yaml': metadata })).toEqual({
      name: 'app',
      subordinate: true,
      endpoints: [
        { name: 'on', role: 'provider', interface: 'kv', scope: 'global' },
        { name: 'juju-info', role: 'requirer', interface: 'juju-info', scope: 'container', limit: 1 },
      ],
      storage: [
        {
          name: 'data',
          type: 'filesystem',
          shared: false,
          minimumCount: 1,
          maximumCount: 1,
          minimumSizeMib: 1536,
          location: '/srv',
        },
        { name: 'disks', type: 'block', shared: false, minimumCount: 0 },
        { name: 'logs', type: 'filesystem', shared: false, minimumCount: 2, maximumCount: 2 },
      ],
      containers: [],
      options: {},
    });
  });

  test.each([
    ['{default: 1.30}', '1.30'],
    ['{type: string, default: no}', 'no'],
    ['{type: string, default: ""}', ''],
    ['{type: float, default: 1.30}', 1.3],
    ['{type: int, default: 0644}', 420],
    ['{type: int, default: "8"}', 8],
    ['{type: boolean, default: Off}', false],
    ['{type: int, default: }', undefined],
  ])('reads the option %s', async (option, expected) => {
    const { options } = await describeCharm({ 'config.yaml': `\uFEFFoptions:\r\n  on: ${option}\r\n` });
    expect(options.on.default).toBe(expected);
  });

  test('comes from charmcraft.yaml where the other files are missing', async () => {
    const charmcraft = 'name: app\ntype: charm\nconfig:\n  options:\n    port: {type: int, default: 80}';
    const charm = await openCharm(directory({ 'charmcraft.yaml': charmcraft, dispatch: '' }));
    await charm.dispose();
    expect(charm.description).toMatchObject({ name: 'app', options: { port: { default: 80 } } });
  });

  test.each([
    ['metadata.yaml', 'summary: x\nname: My_App', 'metadata.yaml, line 2: name: "My_App" is not a valid'],
    [
      'metadata.yaml',
      'name: a\nprovides:\n  Db: kv',
      'line 3: provides.Db: "Db" is not a valid endpoint name',
    ],
    ['metadata.yaml', 'name: a\nprovides: {db: kv}\nrequires: {db: kv}', 'endpoint name "db" is used twice'],
    ['metadata.yaml', 'name: a\nrequires: {juju-db: kv}', 'endpoint name "juju-db" is reserved'],
    ['metadata.yaml', 'name: a\nprovides: {db: juju-info}', 'reserved interface "juju-info"'],
    ['metadata.yaml', 'name: a\nsubordinate: true\nrequires: {db: kv}', 'a subordinate charm needs'],
    ['metadata.yaml', 'name: a\ncontainers: {web: {resource: image}}', 'Pebble containers (web)'],
    ['metadata.yaml', 'name: a\nresources: {img: {type: oci-image}}', 'needs oci-image resources (img)'],
    [
      'metadata.yaml',
      'name: a\nresources:\n  site: {type: file}',
      'line 3: resources.site: a file resource needs',
    ],
    ['metadata.yaml', 'name: a\nresources: {site: {filename: ../x}}', 'expected the name of a file'],
    ['metadata.yaml', 'name: a\nresources: {../x: {filename: x}}', 'not a valid resource name'],
    [
      'manifest.yaml',
      'bases:\n- {name: ubuntu, channel: noble}',
      'line 2: bases.0: "ubuntu@noble" is not a valid base',
    ],
    ['metadata.yaml', 'name: a\nstorage: {d: {type: filesystem, shared: true}}', 'needs shared storage "d"'],
    ['metadata.yaml', 'name: a\nstorage: {d: {type: block, multiple: {range: 3-2}}}', 'allows at most 2'],
    [
      'config.yaml',
      'options:\n  a:\n    type: int\n    default: 1.5',
      'config.yaml, line 4: option "a" expected int',
    ],
    ['config.yaml', 'options:\n  a:\n    type: bool', 'line 3: options.a.type: expected string or int or'],
    ['config.yaml', 'options:\n  a:\n    default: [x]', 'line 3: options.a.default: expected a single value'],
    ['config.yaml', '', 'config.yaml, line 1: expected a mapping, got nothing'],
    ['config.yaml', 'port: {type: int}', 'expected the key "options"'],
    [
      'config.yaml',
      `options: {a: {default: ${'x'.repeat(LIMITS.charmDescriptionBytes)}}}`,
      'over the limit of 350 KiB',
    ],
  ])('is refused for a fault in %s (%#)', async (file, content, message) => {
    await expect(describeCharm({ [file]: content })).rejects.toThrow(message);
  });
});

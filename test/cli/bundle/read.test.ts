import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Findings } from '../../../cli/bundle/findings.ts';
import { machineMap } from '../../../cli/bundle/machine-map.ts';
import { parsePlacement } from '../../../cli/bundle/placement.ts';
import { placeUnits } from '../../../cli/bundle/places.ts';
import { readBundle } from '../../../cli/bundle/read.ts';
import { UsageError } from '../../../cli/errors.ts';
import { WispError } from '../../../shared/contract/errors.ts';
import { writeYaml } from '../../../shared/contract/text/write-yaml.ts';
import { seeded } from '../../support/properties.ts';
import { plain, read } from './reading.ts';

const BASE = `series: jammy
machines:
  0: {constraints: mem=1G}
applications:
  web:
    charm: ./web
    num_units: 2
    to: [0]
    expose: true
    options: {title: shop, port: 80}
    annotations: {gui-x: 10}
  db:
    charm: postgresql
    channel: 1.30
    num_units: 1
saas:
  logs: {url: admin/ops.logs}
relations:
  - [web:db, db]
  - [web, logs]
`;

function merged(...overlays) {
  const { bundle, findings } = read(BASE, overlays);
  expect(findings.faults).toEqual([]);
  return plain(bundle);
}

describe('overlays', () => {
  test('change nothing that they do not name', () => {
    expect(merged('', '# nothing\n', 'applications:\n', 'applications: {web: {}}')).toEqual({
      applications: {
        db: { charm: 'postgresql', channel: '1.30', base: 'ubuntu@22.04', units: 1 },
        web: {
          charm: '/base/web',
          base: 'ubuntu@22.04',
          units: 2,
          to: [{ kind: 'machine', id: '0' }],
          exposure: { '': [] },
          options: { title: 'shop', port: '80' },
          annotations: { 'gui-x': '10' },
        },
      },
      machines: { 0: { base: 'ubuntu@22.04', constraints: 'mem=1024M' } },
      saas: { logs: { owner: 'admin', model: 'ops', offer: 'logs' } },
      relations: [
        ['web:db', 'db'],
        ['web', 'logs'],
      ],
    });
  });

  test('overwrite scalars and lists, even with zero or false', () => {
    const { web } = merged('machines: {}\napplications: {web: {scale: 0, to: [], expose: no}}').applications;
    expect(web).toEqual({ ...merged().applications.web, units: 0, to: undefined, exposure: undefined });
  });

  test.each([
    ['{port: 81, tls: yes}', { title: 'shop', port: '81', tls: 'yes' }],
    ['{port: }', { title: 'shop' }],
    ['{title: ""}', { title: '', port: '80' }],
    ['{}', undefined],
    ['', undefined],
  ])('merge options: %s', (options, expected) => {
    expect(merged(`applications:\n  web:\n    options: ${options}`).applications.web.options).toEqual(
      expected,
    );
  });

  test('remove what has no body, with the relations so far that name it', () => {
    const again = 'applications: {db: {charm: mysql}}\nrelations: [[web:sql, db]]';
    const { applications, saas, relations } = merged('applications:\n  db:\n  never:\nsaas:\n  logs:', again);
    expect(applications.db).toEqual({ charm: 'mysql', base: 'ubuntu@22.04', units: 0 });
    expect(saas).toBeUndefined();
    expect(relations).toEqual([['web:sql', 'db']]);
  });

  test('do not remove the relations of a name that only starts the same', () => {
    expect(merged('applications:\n  we:').relations).toHaveLength(2);
  });

  test('replace the machines whole, and override the series', () => {
    const { machines } = merged('series: noble\nmachines: {5: }\napplications: {web: {to: [5]}}');
    expect(machines).toEqual({ 5: { base: 'ubuntu@24.04' } });
  });

  test('cannot change the default base, and say so', () => {
    const { bundle, findings } = read(BASE, ['default-base: ubuntu@24.04']);
    expect(plain(bundle).applications.db.base).toBe('ubuntu@22.04');
    expect(findings.warnings).toEqual([
      'overlay1.yaml, line 1: default-base: an overlay cannot change this, as in Juju, so it is ignored',
    ]);
  });

  test('come after the later documents of the bundle itself', () => {
    const units = (count) => `applications: {db: {num_units: ${count}}}\n`;
    const base = `---\n${BASE}--- # overlay.yaml\n${units(3)}---\n`;
    expect(plain(read(base).bundle).applications.db.units).toBe(3);
    expect(plain(read(base, [`${units(4)}---\n${units(5)}`]).bundle).applications.db.units).toBe(5);
  });

  test('start a path from the file that names it, and read only what is still included', () => {
    const base = `applications:
  web:
    charm: ./web
    options: {a: include-file://a.txt, b: include-file://gone.txt}`;
    const overlay = `applications:
  web:
    charm: ../built/web.charm
    options: {b: include-base64://b.bin}
    annotations: {c: include-file:///c.txt}`;
    const files = { '/base/a.txt': 'one\r\n', '/overlay/b.bin': [0xff, 0], '/c.txt': 'include-file://a.txt' };
    const { bundle, findings } = read(base, [overlay], { files });
    expect(findings.faults).toEqual([]);
    expect(plain(bundle).applications.web).toMatchObject({
      charm: '/built/web.charm',
      options: { a: 'one\r\n', b: '/wA=' },
      annotations: { c: 'include-file://a.txt' },
    });
  });
});

describe('files as people write them', () => {
  test.each([
    ['CRLF', BASE.replaceAll('\n', '\r\n')],
    ['a byte-order mark', `\ufeff${BASE}`],
    ['document markers', `%YAML 1.1\n---\n${BASE}...\n`],
    ['numbers in quotes', BASE.replace('num_units: 2', 'num_units: "2"')],
    ['yes for true', BASE.replace('expose: true', 'expose: Yes')],
    ['a base for a series', BASE.replace('series: jammy', 'default-base: ubuntu@22.04')],
    [
      'anchors and merge keys',
      `x: [&one {num_units: 1, charm: other}, &track 1.30]\n${BASE}`
        .replace('    num_units: 1\n', '    <<: [*one]\n')
        .replace('channel: 1.30', 'channel: *track'),
    ],
  ])('%s', (_, text) => {
    const { bundle, findings } = read(text);
    expect(findings.faults).toEqual([]);
    expect(plain(bundle)).toEqual(merged());
  });

  test('a null option asks for the default', () => {
    const { bundle } = read('applications: {web: {charm: web, options: {a: , b: ~, c: "null"}}}');
    expect(plain(bundle).applications.web.options).toEqual({ a: null, b: null, c: 'null' });
  });

  test('a fault in a merged mapping is at the line where it was written', () => {
    const { findings } = read('x: &x\n  charm: web\n  num_units: two\napplications:\n  web: {<<: *x}');
    expect(findings.faults).toEqual([
      'bundle.yaml, line 3: applications.web.num_units: expected a number, got "two"',
    ]);
    expect(findings.warnings).toEqual(['bundle.yaml, line 1: x: this key is not known, and is ignored']);
  });

  test("the keys that describe Charmhub's bundles pass without a word", () => {
    const { findings } = read(`name: a\ndocs: b\nissues: c\nsource: d\nwebsite: e\ntags: [f]\n${BASE}`);
    expect([...findings.faults, ...findings.warnings]).toEqual([]);
  });
});

describe('faults', () => {
  test('are all reported, each with its file and line', () => {
    const base = `machines:
  0:
  1: {series: warty}
applications:
  empty:
  web:
    charm: web
    revision: 3
    num_unit: 1
    to: [lxd:0]
    bindings: {"": alpha, db: internal}
    devices: {gpu: 1}
    offers: {web: {endpoints: [http]}}
relations:
  - [web]
`;
    const overlay = `services: {}
applications:
  web:
    num_units: -1
    options:
      list: [a]
      file: include-file://gone
  Bad: {charm: bad}
saas:
  web: {url: admin/ops.logs}
`;
    expect(read(base, [overlay]).findings.faults).toEqual([
      'bundle.yaml, line 3: machines.1.series: the series "warty" is not known. Give a base in its place, such as ubuntu@24.04.',
      'bundle.yaml, line 3: machines.1: no unit is placed on this machine',
      'bundle.yaml, line 5: applications.empty: the application has no body, which only an overlay may use, to remove it',
      'bundle.yaml, line 8: applications.web.revision: a revision needs a channel too, for later refreshes',
      'bundle.yaml, line 9: applications.web.num_unit: this key is not known; --force ignores it',
      'bundle.yaml, line 10: applications.web.to: "lxd:0" asks for a container within a machine, which Wisp does not make. Use the machine itself, or a new one. On an LXD cloud, each machine is a container.',
      'bundle.yaml, line 11: applications.web.bindings.db: Wisp has no spaces but the default, "alpha", so not "internal"',
      'bundle.yaml, line 12: applications.web.devices.gpu: Wisp has no devices',
      'bundle.yaml, line 13: applications.web.offers: only an overlay may set this; put it in a second document, after "---"',
      'bundle.yaml, line 15: relations: a relation is a list of two endpoints, such as [web:db, mysql]',
      'overlay1.yaml, line 1: services: this key is now called "applications"',
      'overlay1.yaml, line 4: applications.web.num_units: the number of units cannot be negative',
      'overlay1.yaml, line 6: applications.web.options.list: an option is a single value, not a list; quote it if it is text',
      'overlay1.yaml, line 7: applications.web.options.file: /overlay/gone does not exist',
      expect.stringContaining(
        'overlay1.yaml, line 8: applications.Bad: "Bad" is not a valid application name',
      ),
      'overlay1.yaml, line 10: saas.web: an application of the bundle has this name too',
    ]);
  });

  test.each([
    ['{num_units: 1, scale: 2}', 'give num_units or scale, not both'],
    ['{base: ubuntu@24.04, series: jammy}', 'jammy is ubuntu@22.04, but the base is ubuntu@24.04'],
    ['{charm: }', 'the application has no charm'],
    ['{constraints: ram=1G}', 'unknown constraint "ram"'],
    ['{placement: disk=ssd}', 'Wisp does not place pods by node selector'],
    ['{plan: default}', 'Wisp has no metering plans'],
    ['{to: 0}', 'expected a list, got "0"'],
    ['{options: {a: "include-file:///binary"}}', 'is not UTF-8 text. Use include-base64://'],
    ['{exposed-endpoints: {db: {expose-to-spaces: [dmz]}}}', 'Wisp has no spaces to expose to'],
    ['{exposed-endpoints: {db: {expose-to-cidrs: [~]}}}', 'expected a CIDR, got nothing'],
    ['{expose: true, exposed-endpoints: {db: {expose-to-cidrs: [10.0.0.0/8]}}}', 'cannot go with it'],
    ['{offers: {db: {endpoints: [db], acl: {bob: write}}}}', 'expected read or consume or admin'],
    ['{offers: {db: {acl: {bob: read}}}}', 'the offer has no endpoints'],
  ])('%s', (body, cause) => {
    const { findings } = read(BASE, [`applications: {db: ${body}}`], { files: { '/binary': [0xff] } });
    expect(findings.faults).toEqual([expect.stringContaining(cause)]);
  });

  test('each file that is not YAML is named', () => {
    expect(read('a: [', ['ok: 1', 'b:\n\tc: 1']).findings.faults).toEqual([
      expect.stringMatching(/^bundle.yaml, line 1: /),
      expect.stringMatching(/^overlay2.yaml, line 2: /),
    ]);
    expect(read('# nothing\n').findings.faults).toEqual(['bundle.yaml is empty']);
  });

  test('a bundle that was downloaded cannot name a local file', () => {
    const findings = new Findings();
    const content = 'applications:\n  a:\n    charm: /charms/a\n    options: {key: include-file:///key}';
    readBundle([{ name: 'hub', content }], { findings, readFile: () => Buffer.from('private') });
    expect(findings.faults).toEqual([
      expect.stringMatching(/^hub, line 3: .* cannot name the file "\/charms\/a"/),
      expect.stringMatching(/^hub, line 4: .* cannot name the file "\/key"/),
    ]);
  });
});

describe('placement', () => {
  function placesOf(to, units) {
    const { bundle, findings } = read(
      `machines: {7: }\napplications:\n  a: {charm: a, num_units: ${units}, to: [${to}]}\n  b: {charm: b, num_units: 3, to: [7]}`,
    );
    const places = placeUnits(bundle, findings);
    return findings.faults.length > 0 ? findings.faults.join() : places.get('a').join(' ');
  }

  test.each([
    ['', 2, 'a/0 a/1'],
    ['new, 7', 3, 'a/0 7 a/2'],
    ['b', 4, '7 b/1 b/2 a/3'],
    ['b/1, b', 2, 'b/1 b/2'],
    ['b/0', 2, '7 a/1'],
    ['b/3', 1, expect.stringContaining('line 3: applications.a.to: "b" has 3 units, so there is no unit 3')],
    ['8', 1, expect.stringContaining('machine 8 is not under "machines"')],
    ['c', 1, expect.stringContaining('application "c" is not in the bundle')],
    ['a', 1, expect.stringContaining('makes a cycle')],
    ['7, 7', 1, expect.stringContaining('2 placements for 1 unit')],
  ])('to: [%s] with %i units', (to, units, expected) => {
    expect(placesOf(to, units)).toEqual(expected);
  });
});

describe('for any input', () => {
  const fragments = (...parts) =>
    fc.array(fc.constantFrom(...parts), { maxLength: 5 }).map((all) => all.join(''));

  test('a placement is refused, or means what was written', () => {
    const format = ({ kind, id, application, unit }) =>
      kind === 'new' ? kind : (id ?? (unit === undefined ? application : `${application}/${unit}`));
    const check = (text) => {
      let placement;
      try {
        placement = parsePlacement(text);
      } catch (error) {
        return error instanceof WispError && error.message.includes(JSON.stringify(text));
      }
      return format(placement) === text;
    };
    const texts = fragments('new', 'lxd', 'a', '-', ':', '/', '0', '12', ' ', '\n');
    fc.assert(fc.property(texts, check), seeded(1000));
  });

  test('--map-machines gives back its pairs, and refuses the rest as a usage error', () => {
    const pairs = fc.uniqueArray(fc.tuple(fc.nat(99).map(String), fc.nat(99).map(String)), {
      selector: ([from]) => from,
    });
    fc.assert(
      fc.property(pairs, (given) => {
        const text = ['existing', ...given.map((pair) => pair.join('='))].join(', ');
        expect(machineMap(text)).toEqual({ existing: true, pairs: new Map(given) });
        for (const bad of ['', '1', '1=', 'a=1', '1=2=3', '100=1,100=2']) {
          expect(() => machineMap(`${text},${bad}`)).toThrow(UsageError);
        }
      }),
      seeded(),
    );
  });

  test('an option keeps its text', () => {
    const text = fc.oneof(
      fc.string({ unit: 'grapheme' }),
      fragments('no', '1.30', '0x1', '~', ': ', '\n', '#'),
    );
    fc.assert(
      fc.property(text, (value) => {
        const { bundle } = read(writeYaml({ applications: { a: { charm: 'a', options: { value } } } }));
        expect(bundle.applications.get('a').options.get('value').value.text).toBe(value);
      }),
      seeded(),
    );
  });

  const body = fc.dictionary(
    fc.constantFrom(
      ...'charm num_units scale to options annotations storage bindings offers resources'.split(' '),
      ...'exposed-endpoints expose trust revision base series constraints url __proto__'.split(' '),
    ),
    fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom('a', 1, ['b'], { a: null }, { constructor: 'a' }),
    ),
    { maxKeys: 5 },
  );
  const section = fc.dictionary(
    fc.constantFrom('a', 'b', '0', 'constructor'),
    fc.oneof(body, fc.jsonValue()),
  );
  const document = fc
    .record({ applications: section, machines: section, saas: section, relations: fc.jsonValue() })
    .map((value) => JSON.stringify(value, null, 1));

  test('reading never throws, and each fault has a file and a line', () => {
    fc.assert(
      fc.property(document, document, (base, overlay) => {
        const { bundle, findings } = read(base, [overlay]);
        if (bundle) placeUnits(bundle, findings);
        for (const fault of findings.faults) expect(fault).toMatch(/^(bundle|overlay1)\.yaml, line \d+: /);
        expect(findings.faults.join()).not.toMatch(/Cannot read|is not a function|not iterable/);
      }),
      seeded(),
    );
  });

  test('the last overlay to name an option decides it', () => {
    const options = fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.option(fc.nat(9).map(String)), {
      minKeys: 1,
    });
    fc.assert(
      fc.property(fc.array(options, { maxLength: 4 }), (layers) => {
        const overlays = layers.map((each) => writeYaml({ applications: { db: { options: each } } }));
        const expected = Object.entries(Object.assign({}, ...layers)).filter(([, value]) => value !== null);
        expect(merged(...overlays).applications.db.options ?? {}).toEqual(Object.fromEntries(expected));
      }),
      seeded(),
    );
  });
});

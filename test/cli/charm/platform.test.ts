import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkAssumptions, readPlatform } from '../../../cli/charm/platform.ts';
import { formatBase, splitBase } from '../../../cli/charmhub/base.ts';
import { WispError } from '../../../shared/contract/errors.ts';
import { YamlFile } from '../../../shared/contract/text/yaml.ts';
import { JUJU_VERSION } from '../../../shared/contract/version.ts';
import { forAll, readOrRefuse, readsOrRefuses } from '../../support/properties.ts';

const check = (assumes) =>
  checkAssumptions(readPlatform(new YamlFile(`assumes: ${assumes}`, 'metadata.yaml')));

test.each([
  '',
  '[juju]',
  '[juju >= 3.6.4]',
  '[juju >= 3.6, juju>=2.9.44, juju < 3.10, juju < 4]',
  '[any-of: [all-of: [juju >= 2.9, juju < 3], all-of: [juju >= 3.5.1, juju < 4.0.0]]]',
])('meets the assumptions %j', (assumes) => expect(() => check(assumes)).not.toThrow());

test.each([
  ['[juju >= 3.10]', 'the charm assumes juju >= 3.10, and Wisp provides only juju 3.6'],
  ['[juju >= 3.6.9]', 'assumes juju >= 3.6.9,'],
  ['[juju < 3.6]', 'assumes juju < 3.6,'],
  ['[juju, k8s-api]', 'assumes k8s-api,'],
  ['[any-of: [k8s-api, all-of: [juju, juju >= 4]]]', 'assumes (k8s-api or (juju and juju >= 4)),'],
  ['\n- juju\n- juju > 3', 'metadata.yaml, line 3: assumes.1: expected a feature'],
])('does not meet %j', (assumes, message) => expect(() => check(assumes)).toThrow(message));

test('reads bases as they were typed, without their risk', () => {
  const manifest =
    'bases: [{name: ubuntu, channel: 24.10}, {name: ubuntu, channel: 22.04/stable}, {name: ubuntu, channel: "22.04"}]';
  const { bases } = readPlatform(
    new YamlFile('name: a', 'metadata.yaml'),
    new YamlFile(manifest, 'manifest.yaml'),
  );
  expect(bases).toEqual(['ubuntu@24.10', 'ubuntu@22.04']);
});

test('any assumptions hold exactly when their versions, compared as numbers, say so', () => {
  const rank = ([major, minor = 0, patch = 0]) => major * 1e6 + minor * 1e3 + patch;
  const ours = rank(JUJU_VERSION.split('.').map(Number));
  const version = fc.array(fc.constantFrom(3, 6, 0, 2, 10), { minLength: 1, maxLength: 3 });
  const feature = fc.tuple(fc.constantFrom('>=', '<'), version).map(([operator, parts]) => ({
    written: `juju ${operator} ${parts.join('.')}`,
    met: operator === '<' ? ours < rank(parts) : ours >= rank(parts),
  }));
  const group = (members) =>
    fc.tuple(fc.boolean(), fc.array(members, { minLength: 1, maxLength: 3 })).map(([any, all]) => ({
      written: { [any ? 'any-of' : 'all-of']: all.map(({ written }) => written) },
      met: all[any ? 'some' : 'every'](({ met }) => met),
    }));
  forAll(fc.oneof(feature, group(fc.oneof(feature, group(feature)))), ({ written, met }) => {
    expect(readOrRefuse(() => check(JSON.stringify([written])) ?? true, WispError) ?? false).toBe(met);
  });
});

test('any text is a feature or is refused', () => {
  const examples = ['juju >= 3.1', 'juju < 4.0.0-beta1', 'k8s-api'];
  readsOrRefuses((text) => check(JSON.stringify([text])) ?? true, WispError, examples);
});

test('any base of a manifest splits and joins again, or is refused', () => {
  const readBase = (text) => {
    const manifest = new YamlFile(JSON.stringify({ bases: [splitBase(text)] }), 'manifest.yaml');
    return readPlatform(new YamlFile('name: a', 'metadata.yaml'), manifest).bases[0];
  };
  readsOrRefuses(readBase, WispError, ['ubuntu@24.04', 'CentOS@7/stable'], (base) => {
    expect(formatBase(splitBase(base))).toBe(base);
  });
});

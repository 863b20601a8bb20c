// The arguments that name a place: a cloud, an application's endpoints, or a path on a machine.
import { resolve } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { charmhubName, isLocalCharm } from '../../cli/charm/reference.ts';
import { UsageError } from '../../cli/errors.ts';
import { bootstrapCloud, cloudChoice } from '../../cli/flags/cloud.ts';
import { offeredEndpoints } from '../../cli/offer/endpoints.ts';
import { copyPath } from '../../cli/ssh/paths.ts';
import { anyText, forAll, readsOrRefuses, textLike } from '../support/properties.ts';

const optional = (inputs) => fc.option(inputs, { nil: undefined, freq: 2 });
const before = (part, mark) => (part === undefined ? '' : `${part}${mark}`);
const after = (mark, part) => (part === undefined ? '' : `${mark}${part}`);

const application = fc.stringMatching(/^[a-z][a-z0-9]{0,5}(-[0-9]?[a-z][a-z0-9]{0,3}){0,2}$/);
const region = fc.stringMatching(/^[a-z]{2}(-gov)?-[a-z]{4,9}-[1-9]$/);

describe('a cloud', () => {
  test('of add-model is read back with any region', () => {
    const cloud = fc.stringMatching(/^[a-zA-Z0-9][\w.@+-]{0,12}$/);
    forAll(fc.record({ cloud, region: optional(region) }), (choice) => {
      expect(cloudChoice(choice.cloud + after('/', choice.region))).toEqual(choice);
    });
  });

  test('of add-model is refused after any slip, or loses none of its text', () => {
    readsOrRefuses(cloudChoice, UsageError, ['local', 'aws/eu-west-1', 'me@k8s.lab/a'], (choice, text) => {
      expect([choice.cloud, choice.region ?? []].flat()).toEqual(text.split('/'));
      expect(text).toMatch(/^\w[!-~]*[^/]$|^\w$/);
    });
  });

  test('of bootstrap is read back with any region or host', () => {
    forAll(optional(region), (name) => {
      expect(bootstrapCloud(`aws${after('/', name)}`)).toEqual({ on: 'aws', region: name });
    });
    const parts = {
      user: optional(fc.stringMatching(/^\w[\w.@-]{0,8}$/)),
      host: fc.oneof(fc.ipV4(), fc.domain()),
      port: optional(fc.integer({ min: 1, max: 65_535 })),
    };
    forAll(fc.record(parts), (target) => {
      const text = `manual/${before(target.user, '@')}${target.host}${after(':', target.port)}`;
      expect(bootstrapCloud(text)).toEqual({ on: 'manual', target });
    });
  });

  test('of bootstrap is refused after any slip, or is the one that it starts with', () => {
    const examples = ['local', 'aws', 'aws/eu-west-1', 'manual/me@box:22'];
    readsOrRefuses(bootstrapCloud, UsageError, examples, (site, text) => {
      const rest = site.on === 'manual' ? expect.stringContaining(site.target.host) : site.region;
      expect(text.split('/')).toEqual(rest === undefined ? [site.on] : [site.on, rest]);
    });
  });
});

describe('offered endpoints', () => {
  test('are read back in order and once each, from any model and with spaces around a comma', () => {
    const name = fc.stringMatching(/^[a-z0-9][a-z0-9-]{0,8}$/);
    const owner = fc.stringMatching(/^[a-z][a-z.+-]{0,4}[a-z](@[a-z]{1,4}\.[a-z]{2})?$/);
    const parts = {
      model: optional(fc.record({ controller: optional(name), owner: optional(owner), model: name })),
      application,
      endpoints: fc.uniqueArray(fc.stringMatching(/^[a-z][a-z0-9]{0,4}([_-][a-z0-9]{1,3})?$/), {
        minLength: 1,
      }),
    };
    forAll(fc.tuple(fc.record(parts), fc.constantFrom(',', ', ', ' , ')), ([offered, comma]) => {
      const { model, endpoints } = offered;
      const place = model && `${before(model.controller, ':')}${before(model.owner, '/')}${model.model}`;
      const list = [...endpoints, endpoints[0]].join(comma);
      expect(offeredEndpoints(`${before(place, '.')}${offered.application}:${list}`)).toEqual(offered);
    });
  });

  test('are refused after any slip, or lose none of their names', () => {
    const examples = ['store:db', 'data.mysql:database,metrics', 'prod:j.doe/data.pg:a_b,c-d'];
    readsOrRefuses(offeredEndpoints, UsageError, examples, ({ model, application, endpoints }, text) => {
      const place =
        model && `${before(model.controller, ':')}${before(model.owner, '/')}${model.model ?? ''}`;
      const colon = text.lastIndexOf(':');
      expect(`${before(place, '.')}${application}`).toBe(text.slice(0, colon));
      expect(endpoints).toEqual([...new Set(text.slice(colon + 1).match(/[^\s,]+/g))]);
    });
  });
});

describe('a path of scp', () => {
  const words = fc.oneof(
    anyText,
    textLike('notes.txt', '/a:b', 'box:file', 'me@db/0:/x', '0:', '-oA=b', 'a/0'),
  );

  test('on any unit or machine is read back, whatever it holds', () => {
    const unit = fc
      .tuple(application, fc.oneof(fc.nat(), fc.constant('leader')))
      .map((parts) => parts.join('/'));
    const user = optional(fc.stringMatching(/^\w[\w.@-]{0,8}$/));
    const path = fc.oneof(words, fc.constantFrom('me@1:x', 'web/1:x'));
    forAll(fc.tuple(user, fc.oneof(unit, fc.nat()), path), ([user, place, path]) => {
      const target = `${before(user, '@')}${place}`;
      expect(copyPath(`${target}:${path}`)).toEqual({ target, path });
    });
  });

  test('that starts with a directory is on this host', () => {
    forAll(fc.tuple(fc.constantFrom('/', './', '../'), words), ([start, word]) => {
      expect(copyPath(start + word).target).toBeUndefined();
    });
  });

  test('on this host names the same file, and scp cannot take it for an option or a host', () => {
    forAll(
      words,
      (word) => {
        const { target, path } = copyPath(word);
        if (target !== undefined) return expect(`${target}:${path}`).toBe(word);
        expect(path).not.toMatch(/^-|^[^/]*:/);
        // An unset shell variable must not come to mean the working directory.
        expect(path && resolve(path)).toBe(word && resolve(word));
      },
      300,
    );
  });
});

test('any charm is a path, a name that is safe in a URL, or refused', () => {
  const read = (text) => (isLocalCharm(text) ? { path: text } : { name: charmhubName(text) });
  const examples = ['postgresql-k8s', 'ch:redis', 'cs:~me/redis', './redis', 'redis_amd64.charm'];
  readsOrRefuses(read, UsageError, examples, ({ path, name }, text) => {
    if (name === undefined) return expect(path).not.toMatch(/^ch:|^[a-z]{1,200}$/);
    expect([name, `ch:${name}`]).toContain(text);
    expect(encodeURIComponent(name)).toBe(name);
  });
});

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { UsageError } from '../../../cli/errors.ts';
import { bootstrapCloud, cloudChoice } from '../../../cli/flags/cloud.ts';
import { after, before, optional } from '../../support/optional-parts.ts';
import { forAll, readsOrRefuses } from '../../support/properties.ts';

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

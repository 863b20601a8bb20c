import { expect, test } from 'vitest';
import { charmhubName, isLocalCharm } from '../../../cli/charm/reference.ts';
import { UsageError } from '../../../cli/errors.ts';
import { readsOrRefuses } from '../../support/properties.ts';

test('any charm is a path, a name that is safe in a URL, or refused', () => {
  const read = (text) => (isLocalCharm(text) ? { path: text } : { name: charmhubName(text) });
  const examples = ['postgresql-k8s', 'ch:redis', 'cs:~me/redis', './redis', 'redis_amd64.charm'];
  readsOrRefuses(read, UsageError, examples, ({ path, name }, text) => {
    if (name === undefined) return expect(path).not.toMatch(/^ch:|^[a-z]{1,200}$/);
    expect([name, `ch:${name}`]).toContain(text);
    expect(encodeURIComponent(name)).toBe(name);
  });
});

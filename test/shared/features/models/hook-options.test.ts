import { expect, test } from 'vitest';
import { WispError } from '../../../../shared/contract/errors.ts';
import { charmLogLevel, HOOK_OPTIONS } from '../../../../shared/features/models/hook-options.ts';
import { readsOrRefuses } from '../../../support/properties.ts';

test('any logging-config is refused when it is set, or gives a level when a hook runs', () => {
  const accept = (text) => HOOK_OPTIONS['logging-config'].check(text) ?? text;
  readsOrRefuses(accept, WispError, ['<root>=INFO;unit=debug', 'warn', 'unit.a/0 = ERROR:'], (text) => {
    const level = charmLogLevel({ config: { 'logging-config': text } }, 'a/0');
    expect(`INFO ${text.toUpperCase()}`).toContain(level.slice(0, 4));
  });
});

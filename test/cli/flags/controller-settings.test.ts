import { rm } from 'node:fs/promises';
import { expect, onTestFinished, test } from 'vitest';
import { parametersOf } from '../../../cli/flags/controller-settings.ts';
import { makeScratch } from '../../support/cli.ts';
import { runWisp, useHome } from '../../support/in-process-cli.ts';

const read = (values) => parametersOf(Object.entries(values).map(([key, value]) => ({ key, value })));

test('settings become parameters, and an empty one asks for the default', () => {
  expect(
    read({ 'force-grace': '5s', 'request-rate': '250', 'request-burst': null, 'alarm-email': '' }),
  ).toEqual({
    ForceGrace: '5s',
    RequestRate: '250',
    RequestBurst: '',
    AlarmEmail: '',
  });
});

test.each([
  [{ 'request-rate': '0' }, 'request-rate must be a whole number from 1'],
  [{ 'request-burst': '10s' }, 'request-burst must be a whole number from 1'],
  [{ 'alarm-email': 'ops@example.com\n' }, 'alarm-email must be one email address'],
  [{ isolation: 'off' }, 'isolation must be namespaces or none'],
  [{ throttle: null }, 'unknown setting "throttle"'],
])('%j is refused', (values, message) => {
  expect(() => read(values)).toThrow(message);
});

test('a local controller takes no address for the alarms that it lacks', async () => {
  const home = await makeScratch();
  onTestFinished(() => rm(home, { recursive: true }));
  useHome(home, []);
  const { error } = await runWisp(['bootstrap', 'local', 'dev', '--config', 'alarm-email=ops@example.com']);
  expect(error).toContain('alarm-email is only for a controller on AWS');
});

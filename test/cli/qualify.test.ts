import { expect, it } from 'vitest';
import { fullProgram } from '../../cli/program.ts';
import { CONTROLLER_COMMANDS, qualifyCommand } from '../../cli/qualify.ts';

it.each([
  ['wisp resolved -m web db/0', 'wisp resolved -m prod:web db/0'],
  ['wisp destroy-model web --force', 'wisp destroy-model prod:web --force'],
  ['wisp enable-command destroy-model -m web', 'wisp enable-command destroy-model -m prod:web'],
  ['wisp remote-controllers', 'wisp remote-controllers -c prod'],
  ['wisp events -m web', 'wisp events -m prod:web'],
  [
    'Run "wisp retry-leftover 1f" or "wisp grant-secret".',
    'Run "wisp retry-leftover -c prod 1f" or "wisp grant-secret".',
  ],
  ['sudo wisp release-host', 'sudo wisp release-host'],
])("puts the controller's name in %s", (suggested, qualified) => {
  expect(qualifyCommand(suggested, 'prod:')).toBe(qualified);
  expect(qualifyCommand(suggested, '')).toBe(suggested);
});

it('adds -c only to commands that take it', async () => {
  const taking = (await fullProgram()).commands.filter(({ options }) =>
    options.some(({ short }) => short === '-c'),
  );
  expect(taking.map((command) => command.name())).toEqual(expect.arrayContaining(CONTROLLER_COMMANDS));
});

import { parseArgs } from 'node:util';
import fc from 'fast-check';
import { beforeAll, expect, test, vi } from 'vitest';
import { UsageError } from '../../../cli/errors.ts';
import { findCommand, fromJuju } from '../../../cli/juju/command-line.ts';
import { FLAG_GAPS, MISSING_COMMANDS } from '../../../cli/juju/gaps.ts';
import { fullProgram } from '../../../cli/program.ts';
import { splitOptions, VALUED } from '../../../cli/ssh/arguments.ts';
import { anyText, forAll, readsOrRefuses } from '../../support/properties.ts';

let program;
beforeAll(async () => {
  program = await fullProgram();
});
const read = (line) => fromJuju(program, line.split(' ')).join(' ');

test('the table of gaps names nothing that Wisp has', () => {
  const commands = MISSING_COMMANDS.flatMap(([names]) => names.split(' '));
  expect(commands.filter((name) => findCommand(program, name))).toEqual([]);
  for (const { of, flags } of FLAG_GAPS.filter((gap) => gap.of !== '*')) {
    for (const name of of.split(' ')) {
      const own = findCommand(program, name).options.flatMap(({ short, long }) => [short, long]);
      expect(
        flags
          .replaceAll('=', '')
          .split(' ')
          .filter((flag) => own.includes(flag)),
        name,
      ).toEqual([]);
    }
  }
});

test.each([
  ['enable-ha -n 3', 'cannot run "enable-ha": this Juju command is not supported by Wisp'],
  ['run-action db/0 backup', 'cannot run "run-action"'],
  ['run --unit db/0 hostname', "Juju's --unit is not supported"],
  ['help spaces', 'cannot run "spaces"'],
  ['deploy ./x --bind=db=internal', `cannot run "deploy": Juju's --bind is not supported by Wisp`],
  ['status -o out.json', "Juju's -o is not supported"],
  ['destroy-model m --force=maybe', '--force takes true or false'],
])('%s is refused by name', (line, message) => {
  expect(() => read(line)).toThrow(message);
});

test('a flag without effect is dropped with its value, and with a warning', () => {
  const written = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  expect(read('--debug bootstrap local --bootstrap-base ubuntu@24.04 dev --no-color')).toBe(
    'bootstrap local dev',
  );
  const lines = written.mock.calls.map(([line]) => line);
  written.mockRestore();
  expect(lines).toEqual([
    expect.stringContaining('--debug has no effect'),
    expect.stringContaining('--bootstrap-base has'),
  ]);
});

test.each([
  ['destroy-model m --force=false --no-prompt=true -m=x', 'destroy-model m --no-prompt -m=x'],
  ['exec --parallel=false -u=a/0 -- ls --color', 'exec --no-parallel -u a/0 -- ls --color'],
  ['destroy-model m --force -y --force=false', 'destroy-model m -y'],
  ['exec --all date --utc', 'exec --all date --utc'],
  ['suspend-relation 1 --message --debug', 'suspend-relation 1 --message --debug'],
  ['ssh --pty=false a/0 -o A=b ls --color', 'ssh --no-pty a/0 -o A=b ls --color'],
])('%s is read as %s', (line, expected) => {
  expect(read(line)).toBe(expected);
});

test("ssh's options end where the command starts", () => {
  expect(splitOptions('-vi key -p22 -t -- ls -l'.split(' '), VALUED.ssh)).toEqual({
    options: ['-vi', 'key', '-p22', '-t'],
    rest: ['ls', '-l'],
  });
  expect(splitOptions(['--', '-i', 'key', 'ls'], VALUED.ssh)).toEqual({
    options: ['-i', 'key'],
    rest: ['ls'],
  });
});

test("any boolean flag has its last value, as in Go's programs", () => {
  const spellings = {
    '': true,
    '=true': true,
    '=1': true,
    '=T': true,
    '=false': false,
    '=0': false,
    '=F': false,
  };
  const flag = fc.tuple(
    fc.constantFrom('--force', '--no-prompt'),
    fc.constantFrom(...Object.keys(spellings)),
  );
  forAll(fc.array(flag, { maxLength: 4 }), (flags) => {
    const words = fromJuju(program, ['destroy-model', 'm', ...flags.map((parts) => parts.join(''))]);
    for (const name of ['--force', '--no-prompt']) {
      const [, last = '=false'] = flags.findLast(([given]) => given === name) ?? [];
      expect(words.includes(name)).toBe(spellings[last]);
    }
  });
});

test("any flag's value, and any words of another program, pass unchanged", () => {
  const word = fc.oneof(anyText, fc.constantFrom('--debug', '--force=false', '--', '-m'));
  forAll(fc.tuple(word, fc.array(word, { maxLength: 3 })), ([value, rest]) => {
    for (const flag of [['--model', value], [`--model=${value}`]])
      expect(fromJuju(program, ['exec', ...flag, 'ls', ...rest])).toEqual([
        'exec',
        '--model',
        value,
        'ls',
        ...rest,
      ]);
  });
});

test('any command line is refused, or gains no word but the opposite of a flag', () => {
  const examples = ['destroy-model m --force=false -y', 'exec --parallel=0 -u=a/0 -- ls', 'help spaces'];
  readsOrRefuses(
    (line) => fromJuju(program, line.split(' ')),
    UsageError,
    examples,
    (words, line) => {
      for (const word of words.slice(1)) expect(line).toContain(word.replace(/^--no-/, ''));
    },
  );
});

test("any options of ssh end where Node's own parser finds the first argument", () => {
  const options = Object.fromEntries([...VALUED.ssh].map((short) => [short, { type: 'string', short }]));
  const word = fc.stringMatching(/^(-[vtipo]{1,3}|ls|-)$/);
  forAll(fc.array(word, { maxLength: 5 }), (args) => {
    const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
    const end = tokens.find(({ kind }) => kind === 'positional')?.index ?? args.length;
    expect(splitOptions(args, VALUED.ssh)).toEqual({ options: args.slice(0, end), rest: args.slice(end) });
  });
});

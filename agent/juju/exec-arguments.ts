import { parseArgs } from 'node:util';
import type { Input } from '../../shared/contract/api/routes/index.ts';
import { unitTag } from '../../shared/contract/host/juju-files.ts';
import { unitName } from '../../shared/contract/names.ts';
import { shellQuote } from '../../shared/contract/text/shell.ts';
import { listed, quote } from '../../shared/contract/text/words.ts';

export const EXEC_USAGE =
  'juju-exec [[-u] UNIT | --no-context] [-r RELATION [--remote-unit UNIT]] [--] COMMAND...';

const OPTIONS = {
  unit: { type: 'string', short: 'u' },
  'no-context': { type: 'boolean' },
  relation: { type: 'string', short: 'r' },
  'remote-unit': { type: 'string' },
  // Neither changes anything here: the application is the relation's, and no remote unit is checked.
  'remote-app': { type: 'string' },
  'force-remote-unit': { type: 'boolean' },
} as const;

/** `units` are those on the machine. A lone one need not be named. */
export function parseExecArguments(args: string[], units: string[]): Input<'runOwnCommand'> {
  const { tokens } = parseArgs({ args, options: OPTIONS, strict: false, tokens: true });
  const isUnit = (word: string): boolean => unitName.safeParse(word).success || /^unit-.+-\d+$/.test(word);
  const first = tokens.find(({ kind }) => kind === 'positional');
  const named = first && isUnit(args[first.index] ?? '') ? first : undefined;
  // From the command's first word on, an option is the command's own.
  const end = tokens.find((token) => token.kind === 'positional' && token !== named)?.index ?? args.length;
  const { values, positionals } = parseArgs({
    args: args.slice(0, end),
    options: OPTIONS,
    allowPositionals: true,
  });
  const command = joinCommand(args.slice(end));
  const asked = values.unit || positionals[0];
  if (values['no-context']) {
    if (asked ?? values.relation) throw new Error('--no-context takes no unit or relation');
    return { command };
  }
  return {
    unit: chooseUnit(asked, units),
    command,
    relation: relationOf(values.relation, values['remote-unit']),
  };
}

/** One word is a script. Of several, as in Juju, only those with blanks are quoted, so the first may set a variable. */
function joinCommand(words: string[]): string {
  if (words.length === 0) throw new Error('no command was given');
  return words.map((word) => (words.length > 1 && !/^\S+$/.test(word) ? shellQuote(word) : word)).join(' ');
}

function chooseUnit(asked: string | undefined, units: string[]): string {
  const [unit, other] = units.filter((each) => asked === undefined || [each, unitTag(each)].includes(asked));
  if (unit !== undefined && other === undefined) return unit;
  const cause = asked === undefined ? 'no unit was named' : `${quote(asked)} is not on this machine`;
  throw new Error(`${cause}; the machine has ${listed(units) || 'no units'}`);
}

function relationOf(reference?: string, remoteUnit?: string): Input<'runOwnCommand'>['relation'] {
  if (reference === undefined && remoteUnit === undefined) return undefined;
  const id = /(?:^|:)(\d{1,9})$/.exec(reference ?? '')?.[1];
  if (id === undefined) throw new Error('-r takes a relation, such as db:3');
  return { id: Number(id), remoteUnit };
}

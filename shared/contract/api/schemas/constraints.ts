import * as z from 'zod';
import { messageOf, WispError } from '../../errors.ts';
import { LIMITS } from '../../limits.ts';
import { parseSize } from '../../text/size.ts';

// Constraints travel and are stored as Juju's text, such as `cores=2 mem=4096M`. An empty value, as in `mem=`,
// lifts what the model asks for.

const size = z.string().transform(parseSize).pipe(z.number('expected a size such as 512M or 4G'));
const LARGEST_MIB = 999_999_999;
const count = z
  .string()
  .regex(/^\d{1,9}$/, 'expected a whole number')
  .transform(Number);
const word = z.string().regex(/^[\w^][\w.:/@+-]*$/, 'expected a name');
const words = z
  .string()
  .transform((text) => text.split(','))
  .pipe(z.array(word));

/** `mem` and `root-disk` are in MiB. */
const schema = z
  .object({
    'allocate-public-ip': z.stringbool({
      truthy: ['true'],
      falsy: ['false'],
      error: 'expected true or false',
    }),
    arch: z.enum(
      ['amd64', 'arm64', 'ppc64el', 's390x', 'riscv64'],
      'expected an architecture such as amd64 or arm64',
    ),
    container: word,
    cores: count,
    'cpu-power': count,
    'image-id': word,
    'instance-role': word,
    'instance-type': word,
    mem: size,
    'root-disk': size,
    'root-disk-source': word,
    spaces: words,
    tags: words,
    'virt-type': word,
    zones: words,
  })
  .partial();

export type Constraints = z.output<typeof schema>;
export type ConstraintName = keyof Constraints;

/** Naming an instance type sets aside the sizes that were inherited, and the reverse. */
const SIZING: ConstraintName[] = ['cores', 'cpu-power', 'mem'];

/** Gives the one spelling that is stored. */
export const constraintsText = z
  .string()
  .max(LIMITS.messageLength)
  .transform((text, context) => {
    try {
      return join(split(text));
    } catch (error) {
      context.addIssue({ code: 'custom', message: messageOf(error) });
      return z.NEVER;
    }
  });

export function parseConstraints(text = ''): Constraints {
  return schema.parse(Object.fromEntries([...split(text)].filter(([, value]) => value !== '')));
}

/** What a new machine gets, from its model's constraints and those of its application or command. */
export function mergeConstraints(inherited = '', own = ''): string {
  const merged = split(inherited);
  const stated = split(own);
  if (stated.get('instance-type')) for (const name of SIZING) merged.delete(name);
  if (SIZING.some((name) => stated.get(name))) merged.delete('instance-type');
  const overridden = new Map([...merged, ...stated]);
  return join(new Map([...overridden].filter(([, value]) => value !== '')));
}

/** Those that are set in `text` and are not among those that a cloud acts on. */
export function ignoredConstraints(honoured: string[], text: string): ConstraintName[] {
  return [...split(text)].flatMap(([name, value]) => (value && !honoured.includes(name) ? [name] : []));
}

function split(text: string): Map<ConstraintName, string> {
  const values = new Map<ConstraintName, string>();
  for (const pair of text.split(/\s+/).filter(Boolean)) {
    const [, typed, value = ''] = /^([^=]+)=(.*)$/.exec(pair) ?? [];
    if (typed === undefined)
      throw invalid(`expected a constraint as name=value, got ${JSON.stringify(pair)}`);
    const name = nameOf(typed);
    if (values.has(name)) throw invalid(`constraint "${name}" is given twice`);
    values.set(name, value && spell(name, value));
  }
  return values;
}

function nameOf(typed: string): ConstraintName {
  const name = typed === 'cpu-cores' ? 'cores' : typed;
  if (Object.hasOwn(schema.shape, name)) return name as ConstraintName;
  throw invalid(`unknown constraint ${JSON.stringify(typed)} (use ${Object.keys(schema.shape).join(', ')})`);
}

function spell(name: ConstraintName, value: string): string {
  const result = schema.shape[name].safeParse(value);
  if (!result.success) {
    throw invalid(`constraint "${name}" is ${JSON.stringify(value)}: ${result.error.issues[0]?.message}`);
  }
  if (name !== 'mem' && name !== 'root-disk') return String(result.data);
  if (Number(result.data) <= LARGEST_MIB) return `${result.data}M`;
  throw invalid(`constraint "${name}" is ${JSON.stringify(value)}, which is too large`);
}

function join(values: Map<ConstraintName, string>): string {
  return [...values.keys()]
    .sort()
    .map((name) => `${name}=${values.get(name)}`)
    .join(' ');
}

function invalid(cause: string): WispError {
  return new WispError('invalid-request', cause);
}

import type * as z from 'zod';
import { messageOf } from '../../shared/contract/errors.ts';
import { counted } from '../../shared/contract/text/words.ts';
import { describeIssue } from '../../shared/contract/text/yaml.ts';
import { CommandError, hintOf } from '../errors.ts';
import { describeTree, type Entries, type Spot, type Tree } from './tree.ts';

export interface Located<Value> {
  value: Value;
  at: Spot;
}

interface Finding {
  /** Absent when the text itself says where. */
  at: Spot | undefined;
  text: string;
}

const MOST_SHOWN = 100;

/** Gathers everything that is wrong with a bundle, so that it can all be put right at once. */
export class Findings {
  readonly #faults: Finding[] = [];
  readonly #warnings: Finding[] = [];
  readonly #force: boolean;

  constructor(force = false) {
    this.#force = force;
  }

  fault(at: Spot | undefined, text: string): undefined {
    this.#faults.push({ at, text });
  }

  warn(at: Spot, text: string): void {
    this.#warnings.push({ at, text });
  }

  /** A fault that --force turns into a warning. `outcome` completes "--force ...". */
  unlessForced(at: Spot, text: string, outcome: string): void {
    (this.#force ? this.#warnings : this.#faults).push({ at, text: `${text}; --force ${outcome}` });
  }

  caught(at: Spot | undefined, error: unknown): undefined {
    const hint = hintOf(error);
    this.fault(at, hint ? `${messageOf(error)}. ${hint}` : messageOf(error));
  }

  attempt<Value>(at: Spot | undefined, work: () => Value): Value | undefined {
    try {
      return work();
    } catch (error) {
      return this.caught(at, error);
    }
  }

  /** Reads a scalar from the text that was typed, so `1.30` stays "1.30". No value is no fault. */
  text<Value>(tree: Tree | undefined, schema: z.ZodType<Value>): Located<Value> | undefined {
    const scalar = this.#ofKind(tree, 'scalar', 'a single value');
    return scalar && this.valid(scalar.at, scalar.text, schema);
  }

  /** Reads a scalar with YAML's own type, so `yes` is true. */
  typed<Value>(tree: Tree | undefined, schema: z.ZodType<Value>): Located<Value> | undefined {
    const scalar = this.#ofKind(tree, 'scalar', 'a single value');
    return scalar && this.valid(scalar.at, scalar.typed, schema);
  }

  /** Reads a number, which templates often put in quotes. */
  number(tree: Tree | undefined, schema: z.ZodType<number>): Located<number> | undefined {
    const isQuoted = tree?.kind === 'scalar' && typeof tree.typed === 'string' && /^\d+$/.test(tree.text);
    return isQuoted ? this.valid(tree.at, Number(tree.text), schema) : this.typed(tree, schema);
  }

  valid<Value>(at: Spot, value: unknown, schema: z.ZodType<Value>): Located<Value> | undefined {
    const result = schema.safeParse(value, { error: describeIssue });
    return result.success ? { value: result.data, at } : this.fault(at, `${result.error.issues[0]?.message}`);
  }

  items(tree: Tree | undefined): Tree[] {
    return this.#ofKind(tree, 'list', 'a list')?.items ?? [];
  }

  entries(tree: Tree | undefined): Entries {
    return this.#ofKind(tree, 'mapping', 'a mapping')?.entries ?? new Map();
  }

  get faults(): string[] {
    return describeAll(this.#faults);
  }

  get warnings(): string[] {
    return describeAll(this.#warnings);
  }

  throwIfFaulty(): void {
    if (this.#faults.length > 0) throw this.toError();
  }

  toError(): CommandError {
    const lines = describeAll(this.#faults.slice(0, MOST_SHOWN));
    const omitted = this.#faults.length - MOST_SHOWN;
    const heading = `the bundle has ${counted(lines.length + Math.max(0, omitted), 'error')}`;
    const rest = omitted > 0 ? [`and ${omitted} more`] : [];
    return new CommandError([heading, ...lines, ...rest].join('\n'), 'Nothing was changed.');
  }

  #ofKind<Kind extends Tree['kind']>(
    tree: Tree | undefined,
    kind: Kind,
    expected: string,
  ): Extract<Tree, { kind: Kind }> | undefined {
    if (!tree || tree.kind === 'nothing') return undefined;
    if (tree.kind === kind) return tree as Extract<Tree, { kind: Kind }>;
    return this.fault(tree.at, `expected ${expected}, got ${describeTree(tree)}`);
  }
}

/** By file and line. */
function describeAll(findings: Finding[]): string[] {
  const lines = findings
    .map(({ at, text }) => ({ at, text, name: at?.source.name ?? '', line: at?.file.lineOf(at.path) ?? 0 }))
    .sort((left, right) => left.name.localeCompare(right.name) || left.line - right.line)
    .map(({ at, text, name, line }) => {
      const keys = at?.path.filter((step) => typeof step === 'string').join('.');
      const where = at ? `${name}, line ${line}: ${keys ? `${keys}: ` : ''}` : '';
      return `${where}${text}`.replaceAll('\n', ' ');
    });
  return [...new Set(lines)];
}

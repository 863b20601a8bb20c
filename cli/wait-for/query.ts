// Juju's query language for `wait-for`. A query is parsed into functions, and never run as code.

import jsep from 'jsep';
import { messageOf } from '../../shared/contract/errors.ts';
import { own } from '../../shared/contract/lists.ts';
import { isRounded, writeJson } from '../../shared/contract/text/exact-json.ts';
import { UsageError } from '../errors.ts';
import { print } from '../output/print.ts';
import { FIELDS, type Kind, LISTS, type Scope, type Value } from './scopes.ts';

jsep.addIdentifierChar('-');
jsep.addBinaryOp('=>', 0.1);

export interface Query {
  holds(scope: Scope): boolean;
  /** The fields of the outermost scope that the query names. */
  fields: Set<string>;
}

/**
 * A compiled expression. Its scope also holds the variables of `forEach`. `kind` is that of its value, or of a
 * list's members.
 */
interface Term {
  value(scope: Scope): Value;
  kind?: Kind | undefined;
}

type Node = jsep.CoreExpression;

const COMPARISONS: Record<string, (left: Value, right: Value) => boolean> = {
  '==': (left, right) => left === right,
  '!=': (left, right) => left !== right,
  '<': (left, right) => left < right,
  '<=': (left, right) => left <= right,
  '>': (left, right) => left > right,
  '>=': (left, right) => left >= right,
};

/** Each takes as many arguments as it declares. */
const FUNCTIONS: Record<string, (...values: Value[]) => Value> = {
  len: (value) => sizeOf(value),
  startsWith: (text, start) => String(text).startsWith(String(start)),
  endsWith: (text, end) => String(text).endsWith(String(end)),
  print: (value) => {
    print(typeof value === 'object' ? writeJson(value) : String(value));
    return value;
  },
};

/** Every name is checked here, so a mistake is reported at once and not after the wait. */
export function parseQuery(text: string, kind: Kind): Query {
  const compiler = new Compiler(kind);
  try {
    const term = compiler.compile(jsep(text), {});
    return { holds: (scope) => isTrue(term.value(scope)), fields: compiler.fields };
  } catch (error) {
    const cause = error instanceof RangeError ? 'it is nested too deeply' : messageOf(error);
    throw new UsageError(`invalid query: ${cause}`);
  }
}

class Compiler {
  readonly fields = new Set<string>();
  readonly #kind: Kind;

  constructor(kind: Kind) {
    this.#kind = kind;
  }

  compile(expression: jsep.Expression, variables: Record<string, Kind>): Term {
    const node = expression as Node;
    const inner = (child: jsep.Expression): Term => this.compile(child, variables);
    switch (node.type) {
      case 'Literal': {
        const value = isRounded(node.value) && /^\d+$/.test(node.raw) ? BigInt(node.raw) : node.value;
        return { value: () => (value ?? '') as Value };
      }
      case 'Identifier': {
        const kind = own(variables, node.name) ?? fieldOf(this.#kind, node.name);
        if (!own(variables, node.name)) this.fields.add(node.name);
        return { value: (scope) => read(scope, node.name), kind };
      }
      case 'MemberExpression': {
        const container = inner(node.object);
        const key = String(node.computed ? node.property.value : node.property.name);
        if (node.computed && node.property.type !== 'Literal')
          throw new Error('expected a quoted key in [...]');
        const kind = container.kind && fieldOf(container.kind, key);
        return { value: (scope) => read(container.value(scope), key), kind };
      }
      case 'UnaryExpression': {
        if (node.operator !== '!') throw new Error(`${node.operator} is not an operator`);
        const operand = inner(node.argument);
        return { value: (scope) => !isTrue(operand.value(scope)) };
      }
      case 'BinaryExpression':
        return combine(node.operator, inner(node.left), inner(node.right));
      case 'CallExpression':
        return node.callee.name === 'forEach'
          ? this.#forEach(node.arguments, variables)
          : call(String(node.callee.name), node.arguments.map(inner));
      default:
        throw new Error('expected one condition; join several with && or ||');
    }
  }

  /** As in Juju, it is false of an empty list, so nothing that is yet to exist passes. */
  #forEach([first, second, extra]: jsep.Expression[], variables: Record<string, Kind>): Term {
    const list = first && this.compile(first, variables);
    const lambda = second as jsep.BinaryExpression | undefined;
    if (!list?.kind || lambda?.operator !== '=>' || lambda.left.type !== 'Identifier' || extra)
      throw new Error('expected forEach(LIST, NAME => CONDITION)');
    const name = String(lambda.left.name);
    const condition = this.compile(lambda.right, { ...variables, [name]: list.kind });
    const value = (scope: Scope): boolean => {
      const members = [list.value(scope)].flat();
      return (
        members.length > 0 && members.every((member) => isTrue(condition.value({ ...scope, [name]: member })))
      );
    };
    return { value };
  }
}

function fieldOf(kind: Kind, name: string): Kind | undefined {
  const fields: readonly string[] = FIELDS[kind];
  if (!fields.includes(name))
    throw new Error(`"${name}" is not one of the ${kind}'s fields: ${fields.join(', ')}`);
  return own(LISTS, name);
}

function combine(operator: string, left: Term, right: Term): Term {
  if (operator === '&&') return { value: (scope) => isTrue(left.value(scope)) && isTrue(right.value(scope)) };
  if (operator === '||') return { value: (scope) => isTrue(left.value(scope)) || isTrue(right.value(scope)) };
  const compare = own(COMPARISONS, operator);
  if (!compare) throw new Error(`${operator} is not an operator`);
  return { value: (scope) => compare(left.value(scope), right.value(scope)) };
}

function call(name: string, terms: Term[]): Term {
  const called = own(FUNCTIONS, name);
  if (!called) throw new Error(`the only functions are forEach, ${Object.keys(FUNCTIONS).join(', ')}`);
  if (terms.length !== called.length)
    throw new Error(`${name} takes ${called.length}, not ${terms.length}, arguments`);
  return { value: (scope) => called(...terms.map((term) => term.value(scope))) };
}

function read(container: Value, key: string): Value {
  return own<Value>(Object(container), key) ?? '';
}

function sizeOf(value: Value): number {
  return Object.keys(value).length;
}

function isTrue(value: Value): boolean {
  return typeof value === 'object' ? sizeOf(value) > 0 : Boolean(value);
}

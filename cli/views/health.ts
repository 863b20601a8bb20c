// What a list must say besides its own rows, so that it is not taken for an all-clear.
import type { EntityKind } from '../../shared/contract/api/schemas/removal.ts';
import type { LeftoverStatus, ModelStatus } from '../../shared/contract/api/schemas/status.ts';
import { takeInventory } from '../../shared/contract/health/inventory.ts';
import { describeProblem, type Problem, problemsOf } from '../../shared/contract/health/model-health.ts';
import { describeEntity } from '../../shared/contract/health/removal-text.ts';
import { pick } from '../../shared/contract/lists.ts';
import { escapeLine } from '../../shared/contract/text/terminal.ts';
import { indent, table } from '../output/table.ts';
import { qualifyCommand } from '../qualify.ts';
import { omittedLine } from './blockers.ts';

const PROBLEMS_LISTED = 10;

/** What needs attention in a model, or in one of its things and all that belongs to that. */
export function problemLines(status: ModelStatus, kind: EntityKind, id: string): string[] {
  const belongs = (problem: Problem): boolean => {
    if (kind === 'model' || problem.kind === 'controller') return true;
    const entity = problem.kind === 'leftover' ? problem.status.owner : problem;
    if (entity.kind === kind && entity.id === id) return true;
    return problem.kind === 'unit' && id === (kind === 'machine' ? problem.machine : problem.application);
  };
  const lines = problemsOf(takeInventory(status)).filter(belongs).map(describeProblem).map(escapeLine);
  if (lines.length === 0) return [];
  return [
    'Needs attention:',
    ...indent([...lines.slice(0, PROBLEMS_LISTED), ...omittedLine(lines.length - PROBLEMS_LISTED)]),
  ];
}

export function troubleLines(troubles: string[] = []): string[] {
  return troubles.length > 0 ? ['The controller is in trouble:', ...indent(troubles)] : [];
}

/** Undefined when nothing that belonged to that kind of thing is left over. */
export function leftoversOfKind(
  { leftovers = {} }: ModelStatus,
  kind: 'machine' | 'storage',
): Record<string, LeftoverStatus> | undefined {
  const found = pick(leftovers, (_, { owner }) => owner.kind === kind);
  return Object.keys(found).length > 0 ? found : undefined;
}

export function leftoverLines(
  leftovers: Record<string, LeftoverStatus> | undefined,
  prefix: string,
): string[] {
  const rows = Object.entries(leftovers ?? {}).map(([id, { owner, goal, kind, location, status }]) => [
    id,
    describeEntity(owner),
    `${goal} ${kind}`,
    status.current,
    location,
    status.message,
  ]);
  if (rows.length === 0) return [];
  return [
    ...table(['Leftover', 'Owner', 'Goal', 'Status', 'Location', 'Message'], rows),
    qualifyCommand(
      'A leftover is a cloud resource that is not confirmed gone. See "wisp leftovers".',
      prefix,
    ),
  ];
}

import type { HealthReport, StatusFacts } from '../../contract/api/schemas/status.ts';
import { takeInventory } from '../../contract/health/inventory.ts';
import { modelHealth, problemsOf } from '../../contract/health/model-health.ts';

const PROBLEMS_REPORTED = 100;

export function reportHealth(status: StatusFacts): HealthReport {
  const inventory = takeInventory(status);
  const problems = problemsOf(inventory);
  const { tone, label, message } = modelHealth(inventory);
  return {
    level: tone,
    current: label,
    message,
    problems: problems.slice(0, PROBLEMS_REPORTED).map(({ kind, id, health }) => ({
      kind,
      id: id || undefined,
      level: health.tone,
      current: health.label,
      message: health.message,
    })),
    'problems-omitted': Math.max(0, problems.length - PROBLEMS_REPORTED) || undefined,
  };
}

// The health of a whole model. The API, the CLI and the dashboard all derive it here, so they agree.
import type { StatusFacts } from '../api/schemas/status.ts';
import { blockerHealth, type Health, needsAttention, worstFirst } from './health.ts';
import { type Inventory, type Member, membersOf } from './inventory.ts';
import { describeEntity } from './removal-text.ts';

/** A problem with the controller, the model itself or a pod, which have no entry in the status's lists. */
export interface Concern {
  kind: 'controller' | 'model' | 'pod';
  id: string;
  health: Health;
}

export type Problem = Member | Concern;

export function isDestroying({ status }: Pick<Inventory, 'status'>): boolean {
  return status.model['model-status'].current === 'destroying';
}

/** All that needs an operator, worst first. An application or machine is left out when a unit shows the same problem. */
export function problemsOf(inventory: Inventory): Problem[] {
  const lost = new Set(
    inventory.units.filter(({ health }) => health.label === 'lost').map(({ machine }) => machine),
  );
  const isEchoed = (member: Member): boolean => {
    if (member.kind === 'machine') return member.health.label === 'down' && lost.has(member.id);
    return (
      member.kind === 'application' && member.units.some(({ health }) => health.tone === member.health.tone)
    );
  };
  const members = membersOf(inventory).filter((member) => needsAttention(member.health) && !isEchoed(member));
  return worstFirst<Problem>([...concernsOf(inventory.status), ...members]);
}

export function concernsOf({ model, controller, blockers }: StatusFacts): Concern[] {
  const now = Date.parse(controller.timestamp);
  const concerns = (controller.troubles ?? []).map(
    (message): Concern => ({
      kind: 'controller',
      id: '',
      health: { tone: 'fault', label: 'error', message },
    }),
  );
  const ofModel = (health: Health): void => void concerns.push({ kind: 'model', id: model.name, health });
  if (model['provisioning-error'])
    ofModel({ tone: 'fault', label: 'provisioning error', message: model['provisioning-error'] });
  for (const blocker of blockers) {
    const { kind, pod } = blocker.entity;
    const health = blockerHealth(blocker, now);
    if (!needsAttention(health)) continue;
    if (pod) concerns.push({ kind: 'pod', id: pod, health });
    else if (kind === 'model') ofModel(health);
  }
  if (model['deadline-passed'])
    ofModel({ tone: 'blocked', label: 'overdue', message: 'its destroy has passed its deadline' });
  return concerns;
}

export function describeProblem({ kind, id, health }: Problem): string {
  return `${[kind, id].filter(Boolean).join(' ')}: ${health.message ?? health.label}`;
}

/** Its tone is `ok` only while the model has applications, all are active, and nothing is wrong or being removed. */
export function modelHealth(inventory: Inventory): Health {
  const { applications, saas, units, status } = inventory;
  const [worst, ...others] = problemsOf(inventory);
  const destroying = isDestroying(inventory);
  if (worst) {
    const { tone } = worst.health;
    const message = describeProblem(worst) + (others.length > 0 ? ` (and ${others.length} more)` : '');
    return { tone, label: destroying ? 'destroying' : tone === 'fault' ? 'error' : 'blocked', message };
  }
  const members = membersOf(inventory);
  const [cause] = status.blockers;
  const leaving = members.find(({ health }) => health.tone === 'leaving');
  if (destroying || cause || leaving) {
    const message = cause
      ? `${describeEntity(cause.entity)}: ${cause.message}`
      : leaving && describeProblem(leaving);
    // The label is not "removing", which would suggest that the model itself is being removed.
    return { tone: 'leaving', label: destroying ? 'destroying' : 'busy', message };
  }
  const [workload] = worstFirst<Member>([...units, ...applications, ...saas]);
  if (workload?.health.tone === 'busy') return { ...workload.health, message: describeProblem(workload) };
  const busy = members.find(({ health }) => health.tone === 'busy');
  if (busy) return { tone: 'busy', label: 'busy', message: describeProblem(busy) };
  if (!workload) return { tone: 'unknown', label: members.length > 0 ? 'no applications' : 'empty' };
  return workload.health.tone === 'ok'
    ? { tone: 'ok', label: 'active' }
    : { tone: 'unknown', label: 'unknown', message: describeProblem(workload) };
}

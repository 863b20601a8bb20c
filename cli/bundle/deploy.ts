import { causeOf, hasCode } from '../../shared/contract/errors.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { counted } from '../../shared/contract/text/words.ts';
import type { ModelConnection } from '../connection.ts';
import { CommandError, hintOf } from '../errors.ts';
import { print, warn } from '../output/print.ts';
import { applyStep, type Deployer, rehearseSteps } from './apply.ts';
import { Findings } from './findings.ts';
import { withFacts } from './gather.ts';
import { readModelView } from './model-view.ts';
import { type PlanOptions, planBundle } from './plan.ts';
import { loadBundle } from './sources.ts';
import { describeStep, type Plan } from './step.ts';
import type { Source } from './tree.ts';

export interface BundleOptions extends PlanOptions {
  overlay?: string[] | undefined;
  dryRun?: boolean | undefined;
  force?: boolean | undefined;
}

export async function deployBundle(
  connection: ModelConnection,
  source: Source,
  options: BundleOptions,
  signal: AbortSignal,
): Promise<void> {
  const findings = new Findings(options.force);
  const bundle = loadBundle(source, options.overlay ?? [], findings);
  await withFacts({ connection, bundle, findings, force: options.force, signal }, async (gathered) => {
    const { facts } = gathered;
    let plan = planBundle(bundle, facts, options, findings);
    for (const warning of findings.warnings) warn(warning);
    findings.throwIfFaulty();
    const deployer = (): Deployer => ({
      ...gathered,
      connection,
      machines: new Map(plan.machines),
      nextUnits: { ...facts.model.nextUnits },
      signal,
    });
    if (plan.steps.length === 0) return print('No changes to apply.');
    if (options.dryRun) return rehearsePlan(plan, deployer());
    print(`Making ${counted(plan.steps.length, 'change')}:`);
    // Plans again when another command makes one of the changes first. That leaves one step fewer, which bounds
    // the loop.
    for (
      let plansLeft = plan.steps.length;
      !(await applyPlan(plan, deployer(), plansLeft > 0));
      plansLeft--
    ) {
      facts.model = await readModelView(connection, signal);
      const later = new Findings(options.force);
      plan = planBundle(bundle, facts, options, later);
      if (later.faults.length > 0) {
        const advice = [...later.faults, 'The changes before this one have been made.'];
        throw new CommandError('another command has changed the model meanwhile', advice.join('\n'));
      }
      print(
        `Another command has changed the model meanwhile, which leaves ${counted(plan.steps.length, 'change')}.`,
      );
    }
    print('Deployed the bundle.');
  });
}

async function rehearsePlan({ steps, machines }: Plan, deployer: Deployer): Promise<void> {
  const most = LIMITS.rehearsedRequests;
  if (steps.length > most) warn(`the controller checks only the first ${most} changes in a dry run`);
  const refusal = await rehearseSteps(steps.slice(0, most), deployer).catch((error: unknown) => {
    if (!hasCode(error, 'too-large')) throw error;
    return warn(`the controller has not checked these changes, because ${causeOf(error)}`);
  });
  if (refusal) {
    const progress = `A deploy would stop there, after ${steps.indexOf(refusal.step)} of ${counted(steps.length, 'change')}.`;
    throw stoppedAt(describeStep(refusal.step, machines), refusal.error, progress);
  }
  const lines = steps.map((step) => `- ${describeStep(step, machines)}`);
  print([`Deploying the bundle would make ${counted(steps.length, 'change')}:`, ...lines]);
}

/** If `mayPlanAgain`, gives false when another command has already made one of the changes. */
async function applyPlan(
  { steps, machines }: Plan,
  deployer: Deployer,
  mayPlanAgain: boolean,
): Promise<boolean> {
  for (const [done, step] of steps.entries()) {
    const description = describeStep(step, machines);
    try {
      deployer.signal.throwIfAborted();
      print(`- ${description}`);
      await applyStep(step, deployer);
    } catch (error) {
      if (mayPlanAgain && hasCode(error, 'already-exists')) return false;
      const progress = `It stopped after ${done} of ${counted(steps.length, 'change')}. Run the same command again to make the rest.`;
      throw stoppedAt(description, deployer.signal.aborted ? 'interrupted' : error, progress);
    }
  }
  return true;
}

function stoppedAt(description: string, error: unknown, progress: string): CommandError {
  // A charm's own hint, that nothing was deployed, is not true of the bundle.
  const hint = hintOf(error)?.replace('Nothing was deployed.', '');
  return new CommandError(
    `cannot ${description}: ${causeOf(error)}`,
    hint ? `${hint}\n${progress}` : progress,
  );
}

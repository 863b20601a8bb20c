import { ignoredConstraints } from '../../shared/contract/api/schemas/constraints.ts';
import type { ModelLayout } from '../../shared/contract/api/schemas/layout.ts';
import { listed } from '../../shared/contract/text/words.ts';
import type { Bundle } from './bundle.ts';
import type { Facts } from './facts.ts';
import type { Findings } from './findings.ts';
import type { MachineMap } from './machine-map.ts';
import { planApplication } from './plan-application.ts';
import { planOffers, planRelations, planSaas } from './plan-links.ts';
import { planUnits } from './plan-units.ts';
import type { Plan } from './step.ts';

export interface PlanOptions {
  trust?: boolean | undefined;
  mapMachines?: MachineMap | undefined;
}

/**
 * Gives the steps from the model as it is to one that has all of the bundle, and none that removes anything.
 * The plan is good only if the findings have no fault.
 */
export function planBundle(bundle: Bundle, facts: Facts, options: PlanOptions, findings: Findings): Plan {
  checkCloud(bundle, facts.model, findings);
  const units = planUnits(bundle, facts, options.mapMachines, findings);
  const steps = [
    ...planSaas(bundle, facts, findings),
    ...[...bundle.applications].flatMap(([name, application]) =>
      planApplication({ name, application, facts, findings, mayTrust: options.trust === true }),
    ),
    ...planOffers(bundle, facts, findings),
    // Before the units, so that their first hooks already see the relations.
    ...planRelations(bundle, facts, findings),
    ...units.steps,
  ];
  return { steps, machines: units.machines };
}

function checkCloud(bundle: Bundle, { cloudType, capabilities }: ModelLayout, findings: Findings): void {
  if (bundle.kubernetes && !capabilities.pods) {
    findings.fault(
      bundle.kubernetes.at,
      `the bundle is for Kubernetes, but the model's cloud is of type ${cloudType}`,
    );
  }
  if (bundle.kubernetes || capabilities.pods) {
    const placed = [...bundle.applications.values()].flatMap(({ to }) => to.slice(0, 1));
    for (const { at } of [...bundle.machines.values(), ...placed]) {
      findings.fault(at, 'a Kubernetes model has no machines to place units on');
    }
  }
  for (const { constraints } of [...bundle.applications.values(), ...bundle.machines.values()]) {
    const ignored = ignoredConstraints(capabilities.constraints, constraints?.value ?? '');
    if (constraints && ignored.length > 0) {
      findings.warn(constraints.at, `a cloud of type ${cloudType} does not act on ${listed(ignored)}`);
    }
  }
}

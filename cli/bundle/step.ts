import type { ConfigValues } from '../../shared/contract/api/schemas/charm.ts';
import type { OfferAccess } from '../../shared/contract/api/schemas/offer.ts';
import { counted, listed } from '../../shared/contract/text/words.ts';
import type { Deployment } from '../charm/install.ts';
import type { Place } from './places.ts';

type CharmResources = Record<string, string | number>;

/** Each is one change to the model, which happens whole or not at all. */
export type Step =
  | { kind: 'deploy'; application: string; charm: string; settings: Omit<Deployment, 'name'> }
  | { kind: 'refresh'; application: string; charm: string; config: ConfigValues; resources: CharmResources }
  | { kind: 'attach'; application: string; resource: string; value: string | number }
  | { kind: 'configure'; application: string; set: ConfigValues; reset: string[] }
  | { kind: 'constrain'; application: string; constraints: string }
  | { kind: 'trust'; application: string }
  | { kind: 'expose'; application: string; endpoint: string; cidrs: string[] }
  | { kind: 'annotate'; application: string; values: Record<string, string> }
  | { kind: 'annotate-machine'; place: Place; values: Record<string, string> }
  | { kind: 'consume'; saas: string; url: string }
  | { kind: 'offer'; offer: string; application: string; endpoints: string[] }
  | { kind: 'grant'; offer: string; user: string; access: OfferAccess }
  | { kind: 'integrate'; endpoints: [string, string] }
  /** Each unit is on a machine that nothing else in the bundle uses. */
  | { kind: 'add-units'; application: string; count: number }
  /** A machine is made with its first unit, so no interruption can leave one that a later deploy would not find. */
  | { kind: 'place-unit'; application: string; place: Place; newMachine?: NewMachine };

export interface NewMachine {
  constraints?: string | undefined;
  base?: string | undefined;
}

export interface Plan {
  steps: Step[];
  /** The places that the model already has a machine for. */
  machines: Map<Place, string>;
}

/** Names options and never their values, which may be passwords. */
export function describeStep(step: Step, machines: Plan['machines']): string {
  switch (step.kind) {
    case 'deploy':
      return `deploy ${step.application} from ${step.charm}${step.settings.trust ? ', with trust' : ''}`;
    case 'refresh':
      return `refresh ${step.application} to ${step.charm}`;
    case 'attach':
      return `attach resource ${step.resource} to ${step.application}`;
    case 'configure':
      return `configure ${step.application}: ${listed([...Object.keys(step.set), ...step.reset], 10)}`;
    case 'constrain':
      return `set the constraints of ${step.application} to "${step.constraints}"`;
    case 'trust':
      return `trust ${step.application}`;
    case 'expose':
      return `expose ${step.application}${step.endpoint && `:${step.endpoint}`} to ${listed(step.cidrs) || 'everyone'}`;
    case 'annotate':
      return `annotate ${step.application}`;
    case 'annotate-machine':
      return `annotate ${describePlace(step.place, machines)}`;
    case 'consume':
      return `consume ${step.url} as ${step.saas}`;
    case 'offer':
      return `offer ${step.application}:${step.endpoints.join(',')} as ${step.offer}`;
    case 'grant':
      return `grant ${step.user} ${step.access} access to offer ${step.offer}`;
    case 'integrate':
      return `integrate ${step.endpoints.join(' with ')}`;
    case 'add-units':
      return `add ${counted(step.count, 'unit')} of ${step.application}`;
    case 'place-unit':
      return `add 1 unit of ${step.application} on ${describePlace(step.place, machines)}${step.newMachine ? ', which is new' : ''}`;
  }
}

function describePlace(place: Place, machines: Plan['machines']): string {
  if (machines.has(place)) return `machine ${machines.get(place)}`;
  return place.includes('/') ? `the bundle's machine for ${place}` : `the bundle's machine ${place}`;
}

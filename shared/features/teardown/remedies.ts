// What gets past each root cause without force. A command that skips a hook is listed last.

import type { Remedy } from '../../clouds/provider.ts';
import { providerOf } from '../../clouds/registry.ts';
import type { ProblemReason } from '../../contract/api/schemas/offer.ts';
import { applicationOf } from '../../contract/names.ts';
import type { DisposedResource } from '../../records/entities/resource.ts';
import { isLongRun, type Unit } from '../../records/entities/unit.ts';
import { applicationRemoval } from '../../records/state/lineage.ts';
import { resourceOfMachine } from '../../records/state/lookups.ts';
import type { Observation } from '../../records/state/state.ts';
import { keepsEarlierCharm } from '../hooks/upgrade.ts';

export function command({ state }: Observation, name: string, ...words: string[]): string {
  return ['wisp', name, '-m', state.model.name, ...words].join(' ');
}

export function lostAgentRemedy(seen: Observation, machine: string): Remedy {
  const resource = resourceOfMachine(seen.state, machine);
  if (!resource?.details) return { commands: [] };
  return providerOf(resource).lostAgentRemedy(resource, resource.details, (name = '', ...words) =>
    command(seen, name, ...words),
  );
}

export function failedAgentRemedy(seen: Observation, unit: Unit): Remedy {
  return {
    remedy: 'Mend that on its machine. The agent keeps trying by itself.',
    commands: [command(seen, 'debug-log', '--include', unit.name)],
  };
}

/** Suggests a timeout: a hook that times out has failed, and is then retried. */
export function runningHookRemedy(seen: Observation): Remedy {
  return { commands: [command(seen, 'model-config', 'hook-timeout=5m')] };
}

export function failedHookRemedy(seen: Observation, unit: Unit): Remedy {
  const { state, now } = seen;
  const name = applicationOf(unit.name);
  const application = applicationRemoval(state, name) ? undefined : state.applications.get(name);
  const skip = command(seen, 'resolved', unit.name, '--no-retry');
  const retry = isLongRun(unit, now)
    ? runningHookRemedy(seen).commands
    : [command(seen, 'resolved', unit.name)];
  if (application && keepsEarlierCharm(application, unit)) {
    const { origin, revision } = application.charm;
    const same = origin.source === 'charmhub' ? ['--revision', String(revision)] : [];
    return {
      remedy:
        'It still runs the charm from before a refresh. Mend what makes the hook fail, or retry it with the new charm.',
      commands: [...retry, command(seen, 'refresh', name, ...same, '--force-units'), skip],
    };
  }
  const inCharm = application
    ? ' If the fault is in the charm, refresh to a mended one with --force-units.'
    : '';
  return {
    remedy: `Mend what makes the hook fail, and let it run again.${inCharm}`,
    commands: [...retry, skip],
  };
}

const REMOTE_REMEDIES: Record<ProblemReason, string | undefined> = {
  unreachable:
    'Start that controller or, if it has moved, give its new address with update-remote-controller.',
  'timed-out': 'See to that controller, and to the network between the two.',
  'bad-certificate': 'Give that controller a certificate that this one trusts.',
  'different-controller': 'If that controller has moved, give its new address with update-remote-controller.',
  'bad-reply': "See that controller's log, and whatever stands between the two.",
  'access-refused': 'Ask an admin of the offer to grant consume again, and check that the two clocks agree.',
};

export function remoteRemedy(reason: ProblemReason): Remedy {
  return { remedy: REMOTE_REMEDIES[reason], commands: ['wisp remote-controllers'] };
}

export function cloudRemedy({ credential, lastError, heldBy }: DisposedResource): Remedy {
  if (!lastError) return { remedy: heldBy && 'It goes once what holds it has let go.', commands: [] };
  const ofCredential = credential
    ? ` If credential "${credential}" is at fault, replace it with update-credential.`
    : '';
  return { remedy: `Mend that; it is tried again every minute or sooner.${ofCredential}`, commands: [] };
}

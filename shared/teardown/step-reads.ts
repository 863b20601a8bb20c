// What the steps that come by the thousand will read, so that a batch of them needs one request.

import { leaders } from '../application/leadership.ts';
import { resources } from '../cloud/resource.ts';
import { machines } from '../machine/machine.ts';
import type { ModelState } from '../model/state.ts';
import { applicationOf } from '../names.ts';
import { bagKey } from '../relation/bags.ts';
import { holdingKey, unitHolder } from '../secret/holding.ts';
import type { ItemKey } from '../store/store.ts';
import { units } from '../unit/unit.ts';
import { tokens } from '../user/tokens.ts';
import type { Step } from './plan.ts';

interface Reads {
  /** As the plan saw them will do: the step commits only if they are unchanged. A resource that has gone stays gone. */
  planned: ItemKey[];
  fresh: ItemKey[];
}

export function readsOf(state: ModelState, step: Step): Reads {
  const { uuid } = state.model;
  switch (step.action) {
    case 'withdraw':
      return { planned: [units.key(uuid, step.id)], fresh: [bagKey(uuid, step.relation, step.id)] };
    case 'leave-relation':
    case 'skip-hooks':
      return { planned: [units.key(uuid, step.id)], fresh: [] };
    case 'delete-unit': {
      const unit = state.units.get(step.id);
      if (!unit) break;
      return {
        planned: [units.key(uuid, step.id), machines.key(uuid, unit.machine)],
        fresh: [leaders.key(uuid, applicationOf(step.id)), holdingKey(uuid, unitHolder(unit))],
      };
    }
    case 'dispose': {
      const { agentTokenHash: hash, owner } = state.resources.get(step.id) ?? {};
      const machine = owner?.kind === 'machine' ? [machines.key(uuid, owner.id)] : [];
      return { planned: [resources.key(uuid, step.id), ...machine], fresh: hash ? [tokens.key(hash)] : [] };
    }
    case 'delete-machine': {
      const machine = state.machines.get(step.id);
      if (!machine) break;
      return { planned: [machines.key(uuid, step.id), resources.key(uuid, machine.resource)], fresh: [] };
    }
  }
  return { planned: [], fresh: [] };
}

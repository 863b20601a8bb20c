// The records that the most numerous steps read, so that a batch of steps can fetch them in one request.

import { applicationOf } from '../../contract/names.ts';
import type { ItemKey } from '../../kernel/store/store.ts';
import { leaders } from '../../records/entities/leader.ts';
import { machines } from '../../records/entities/machine.ts';
import { bagKey } from '../../records/entities/relation-data.ts';
import { resources } from '../../records/entities/resource.ts';
import { tokens } from '../../records/entities/token.ts';
import { units } from '../../records/entities/unit.ts';
import type { ModelState } from '../../records/state/state.ts';
import { holderKey, unitHolder } from '../secrets/holder-records.ts';
import type { Step } from './step.ts';

interface Reads {
  /**
   * The planner's copies of these will do:
   * the step commits only if they are unchanged, and a deleted resource never comes back.
   */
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
        fresh: [leaders.key(uuid, applicationOf(step.id)), holderKey(uuid, unitHolder(unit))],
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

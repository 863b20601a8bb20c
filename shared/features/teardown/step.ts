import type { Removal } from '../../records/entities/removal.ts';

/** One small write towards a removal. `id` names the entity that it is about. */
export type Step = {
  id: string;
  removal: Removal;
  /** The unit's machine, which tells the unit from a later one of the same name. */
  machine?: string;
} & (
  | { action: 'doom-subordinate' | 'skip-hooks' | 'delete-unit' }
  | { action: 'withdraw' | 'leave-relation'; relation: number }
  | { action: 'detach'; storage: string }
  | { action: 'doom-relation' | 'delete-relation' | 'drop-order' | 'delete-application' }
  | { action: 'doom-saas' | 'drop-consumer' }
  | { action: 'delete-saas' | 'delete-offer'; uuid: string }
  | { action: 'dispose'; goal: 'delete' | 'release' }
  | { action: 'force-machine' | 'force-storage' | 'delete-machine' | 'delete-storage' | 'leave-over' }
);

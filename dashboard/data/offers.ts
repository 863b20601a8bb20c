import type { Offer } from '../../shared/contract/health/inventory.ts';

export function connectionsOf({ status }: Offer): string {
  const total = status['total-connected-count'];
  return total === 0 ? 'no relations' : `${status['active-connected-count']} of ${total} connected`;
}

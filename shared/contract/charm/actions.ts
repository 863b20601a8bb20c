import type { CharmAction } from '../api/schemas/action.ts';
import { WispError } from '../errors.ts';
import { own } from '../lists.ts';
import { listed } from '../text/words.ts';

export type CharmActions = Record<string, CharmAction>;

export function requireAction(declared: CharmActions, application: string, name: string): CharmAction {
  const found = own(declared, name);
  if (found) return found;
  const names = Object.keys(declared).sort();
  const hint = names.length > 0 ? `It has ${listed(names, 20)}.` : 'Its charm has no actions.';
  throw new WispError('not-found', `action "${name}" is not defined on "${application}" (not found)`, hint);
}

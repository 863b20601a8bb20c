import type { UnitGroup } from '../../shared/contract/api/routes/charm.ts';
import { listed } from '../../shared/contract/text/words.ts';
import type { ModelConnection } from '../connection.ts';
import { print, warn } from '../output/print.ts';

const UNITS_NAMED = 5;

/** Says which units will not simply follow a refresh, and what to do about them. `what` is such as "the charm". */
export function reportFollowers({ prefix, model }: ModelConnection, groups: UnitGroup[], what: string): void {
  const resolved = `"wisp resolved -m ${prefix}${model} UNIT"`;
  for (const { outcome, count, units } of groups) {
    const named = units.slice(0, UNITS_NAMED);
    const who = listed(count > named.length ? [...named, `${count - named.length} more`] : named, Infinity);
    const [is, its] = count === 1 ? ['is', 'its'] : ['are', 'their'];
    if (outcome === 'forced')
      print(`${who} ${is} in error, and will take ${what} at once and retry ${its} hook with it.`);
    if (outcome === 'held-by-error')
      warn(
        `${who} ${is} in error, and will not take ${what} until ${its} hook passes; run ${resolved}, or refresh with --force-units`,
      );
    if (outcome === 'still-in-error')
      warn(`${who} ${is} in error with ${what} already, so this retries no hook; run ${resolved}`);
    if (outcome === 'agent-lost') warn(`${who} will not take ${what} while ${its} agent is lost`);
    if (outcome === 'dying') print(`${who} ${is} being removed, and will not take ${what}.`);
  }
}

import type { StorageRequest } from '../../contract/api/routes/application.ts';
import type { CharmStorage } from '../../contract/api/schemas/charm.ts';
import { applicationOf } from '../../contract/names.ts';
import type { Change } from '../../kernel/change.ts';
import type { Application } from '../../records/entities/application.ts';
import type { ModelState } from '../../records/state/state.ts';
import { addedStorage, checkHosts, directStorage } from '../storage/directives.ts';

/** For a refresh: keeps the earlier storage directives, within the new charm's limits, unless `requests` replaces them. */
export async function refitStorage(
  change: Change,
  state: ModelState,
  application: Application,
  [previous, next]: [CharmStorage[], CharmStorage[]],
  requests: StorageRequest[],
): Promise<void> {
  const earlier = application.storage;
  const kept = next.flatMap(({ name, type, minimumCount, maximumCount = Infinity, minimumSizeMib = 0 }) => {
    const directive = earlier.find((each) => each.name === name);
    if (!directive || requests.some((request) => request.name === name)) return [];
    const count = Math.min(Math.max(directive.count, minimumCount), maximumCount);
    const pool = previous.find((store) => store.name === name)?.type === type ? directive.pool : undefined;
    return [{ name, pool, count, sizeMib: directive.sizeMib && Math.max(directive.sizeMib, minimumSizeMib) }];
  });
  const hadSome = (name: string): boolean => earlier.some((each) => each.name === name && each.count > 0);
  const settled = kept.map(({ name }) => name).filter(hadSome);
  application.storage = await directStorage(change, state.model, next, [...kept, ...requests], settled);

  const hosts = [...state.machines.values()].filter(({ units }) =>
    units.some((unit) => applicationOf(unit) === application.name),
  );
  await checkHosts(change, state.model, next, addedStorage(application.storage, previous, next), hosts);
}

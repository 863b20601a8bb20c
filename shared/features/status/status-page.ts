import type { Output } from '../../contract/api/routes/index.ts';
import type { ModelStatus } from '../../contract/api/schemas/status.ts';
import { pick } from '../../contract/lists.ts';
import type { PageRequest } from '../../kernel/store/reading.ts';

/**
 * Every page has the model's health, applications, relations and blockers.
 * Units, machines, storage and leftovers are paged.
 */
export function statusPage(whole: ModelStatus, { cursor = '', limit }: PageRequest): Output<'status'> {
  const { machines, storage, leftovers, applications } = whole;
  const entries = (kind: string, record: object = {}): string[] =>
    Object.keys(record).map((id) => `${kind} ${id}`);
  const rest = [
    ...entries('leftover', leftovers),
    ...entries('machine', machines),
    ...entries('storage', storage?.storage),
    ...Object.values(applications).flatMap(({ units }) => entries('unit', units)),
  ]
    .filter((entry) => entry > cursor)
    .sort();
  const page = new Set(rest.slice(0, limit));
  const share = <Value>(kind: string, record: Record<string, Value>): Record<string, Value> =>
    pick(record, (id) => page.has(`${kind} ${id}`));
  const withTheirUnits = Object.entries(applications).map(([name, application]) => {
    const units = share('unit', application.units ?? {});
    return [name, { ...application, units: Object.keys(units).length > 0 ? units : undefined }];
  });
  return {
    status: {
      ...whole,
      machines: share('machine', machines),
      applications: Object.fromEntries(withTheirUnits),
      storage: storage && { storage: share('storage', storage.storage) },
      leftovers: leftovers && share('leftover', leftovers),
    },
    next: rest.length > limit ? rest[limit - 1] : undefined,
  };
}

import type { Parsed } from '../../contract/api/routes/index.ts';
import type { Page } from '../../contract/api/schemas/common.ts';
import type { AuditEvent } from '../../contract/api/schemas/removal.ts';
import { readPage, readRange } from '../../kernel/store/reading.ts';
import type { Store } from '../../kernel/store/store.ts';
import { events } from '../../records/entities/event.ts';
import { modelNotFound, models } from '../../records/entities/model.ts';
import type { User } from '../../records/entities/user.ts';
import { accessTo } from './access.ts';

export async function listEvents(
  store: Store,
  user: User,
  query: Parsed<'listEvents'>,
): Promise<Page<AuditEvent>> {
  const wanted = (await readRange(store, models.range())).filter(
    (model) => accessTo(model, user) && [undefined, model.name, model.uuid].includes(query.model),
  );
  if (query.model !== undefined && wanted.length === 0) throw modelNotFound(query.model);
  const uuids = new Set(wanted.map(({ uuid }) => uuid));
  const everything = user.superuser && query.model === undefined;
  const { items, next } = await readPage(store, events.range(), query);
  return { items: items.filter(({ modelUuid }) => everything || uuids.has(modelUuid)), next };
}

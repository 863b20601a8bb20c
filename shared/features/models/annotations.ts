import type { Parsed } from '../../contract/api/routes/index.ts';
import { annotations as annotationValues } from '../../contract/api/schemas/layout.ts';
import { WispError } from '../../contract/errors.ts';
import type { Change } from '../../kernel/change.ts';
import type { Key } from '../../kernel/store/collection.ts';
import { annotations } from '../../records/entities/annotations.ts';
import { applications } from '../../records/entities/application.ts';
import { machines } from '../../records/entities/machine.ts';
import { beingRemoved, type Model, notFound, refuseIfDying } from '../../records/entities/model.ts';
import type { Removal } from '../../records/entities/removal.ts';

export async function annotate(change: Change, model: Model, request: Parsed<'annotate'>): Promise<void> {
  const { kind, id } = request;
  refuseIfDying(model);
  const ownerKey: Key<{ removal?: Removal }> = (kind === 'machine' ? machines : applications).key(
    model.uuid,
    id,
  );
  const key = annotations.key(model.uuid, id);
  const [owner, current] = await Promise.all([change.get(ownerKey), change.get(key)]);
  if (!owner) throw notFound(model, kind, id);
  if (owner.removal) throw beingRemoved(model, kind, id);
  change.guard(ownerKey);
  const kept = Object.entries({ ...current?.values, ...request.values }).filter(([, value]) => value !== '');
  const { data: values, error } = annotationValues.safeParse(Object.fromEntries(kept));
  if (error) throw new WispError('too-large', `${error.issues[0]?.message}`);
  if (kept.length > 0) change.put(key, { kind, id, values });
  else change.delete(key);
}

import { WispError } from '../../contract/errors.ts';
import type { Change } from '../../kernel/change.ts';
import { applications } from '../../records/entities/application.ts';
import type { Model } from '../../records/entities/model.ts';
import { saases } from '../../records/entities/saas.ts';

/** Applications and SAAS share one namespace, so the commit depends on both being absent. */
export async function refuseTakenName(
  change: Change,
  model: Model,
  name: string,
  usage: string,
): Promise<void> {
  const keys = [applications.key(model.uuid, name), saases.key(model.uuid, name)] as const;
  const [application, saas] = await Promise.all([change.get(keys[0]), change.get(keys[1])]);
  for (const key of keys) change.guard(key);
  const existing = application ?? saas;
  if (!existing) return;
  const [cause, hint] = existing.removal
    ? ['is still being removed', `Run "wisp why -m ${model.name} ${name}" to see what it waits for.`]
    : ['already exists', `Give the new one another name: "${usage}".`];
  throw new WispError('already-exists', `${application ? 'application' : 'SAAS'} "${name}" ${cause}`, hint);
}

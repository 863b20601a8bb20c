import { can } from '../../clouds/registry.ts';
import type { Parsed } from '../../contract/api/routes/index.ts';
import { messageOf, WispError } from '../../contract/errors.ts';
import type { Model } from '../../records/entities/model.ts';
import type { CloudContext } from '../context.ts';
import { connectTo, openCloud } from './open.ts';

// Preflight checks, which ask a cloud before anything is stored. They only read, so they are safe to repeat.

export async function checkNewModel(context: CloudContext, model: Model): Promise<void> {
  if (!can(model, 'preflight')) return;
  await askCloud(async () =>
    (await openCloud(context, model, 'preflight')).checkModel(model.name, model.config),
  );
}

export async function checkNewCloud(
  context: CloudContext,
  { credential, ...definition }: Parsed<'addCloud'>,
): Promise<void> {
  if (!credential || !can({ cloudType: definition.type }, 'preflight')) return;
  const access = { definition, region: definition.region, credential };
  await askCloud(async () => (await connectTo(context, access, 'preflight')).checkAccess());
}

/** Turns a cloud's failure into a refusal, since it is for the user to act on and is no fault of the controller. */
export async function askCloud<Result>(ask: () => Promise<Result>): Promise<Result> {
  try {
    return await ask();
  } catch (error) {
    if (error instanceof WispError) throw error;
    const hint = 'The controller itself must be able to reach the cloud, with a credential that it accepts.';
    throw new WispError('refused', messageOf(error), hint);
  }
}

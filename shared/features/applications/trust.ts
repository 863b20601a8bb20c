import type { Output } from '../../contract/api/routes/index.ts';
import { WispError } from '../../contract/errors.ts';
import type { Change } from '../../kernel/change.ts';
import { applications, readDescription, requireApplication } from '../../records/entities/application.ts';
import type { Model } from '../../records/entities/model.ts';
import type { User } from '../../records/entities/user.ts';
import { requireCloud } from '../cloud-access/clouds.ts';
import { readCredential } from '../cloud-access/credentials.ts';
import type { CloudContext } from '../context.ts';
import { refuseUntrustedProfile } from './profile-rules.ts';

/** Credentials belong to the controller's admins, so access to a model is not enough to hand one out. */
export function requireRightToTrust(user: User): void {
  if (user.superuser) return;
  throw new WispError(
    'forbidden',
    "only controller admins may trust an application with the model's cloud credential",
    'Ask a controller admin to run "wisp trust".',
  );
}

/** Returns whether the trust changed. If so, the charm gets config-changed, as in Juju. */
export async function setTrust(change: Change, model: Model, name: string, trust: boolean): Promise<boolean> {
  const application = await requireApplication(change, model, name);
  if ((application.trust ?? false) === trust) return false;
  if (!trust && application.charm.hasProfile) {
    const hint = 'Refresh it to a charm that does not, or remove it.';
    refuseUntrustedProfile(model, await readDescription(change, model, name), hint);
  }
  application.trust = trust || undefined;
  application.configVersion++;
  change.put(applications.key(model.uuid, name), application);
  return true;
}

/** Only a stored credential is given. A model that acts with the controller's own role has none. */
export async function readCloudSpec(
  change: Change,
  context: CloudContext,
  model: Model,
  application: string,
): Promise<Output<'cloudSpec'>> {
  if (!(await requireApplication(change, model, application)).trust) {
    throw new WispError(
      'forbidden',
      `permission denied, as application "${application}" is not trusted (see "wisp trust")`,
    );
  }
  const { name, type, endpoint, caCertificate } = await requireCloud(change, context, model.cloud);
  const credential =
    model.credential === undefined ? undefined : await readCredential(context, name, model.credential);
  return { name, type, region: model.region, endpoint, caCertificate, credential };
}

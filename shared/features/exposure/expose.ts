import { ANYWHERE, type ExposedEndpoints } from '../../contract/api/schemas/exposure.ts';
import type { OpenedPort } from '../../contract/api/schemas/ports.ts';
import { WispError } from '../../contract/errors.ts';
import { LABELS } from '../../contract/kubernetes/labels.ts';
import { LIMITS } from '../../contract/limits.ts';
import { own } from '../../contract/lists.ts';
import { listed } from '../../contract/text/words.ts';
import type { Change } from '../../kernel/change.ts';
import {
  type Application,
  applications,
  readDescription,
  requireLiveApplication,
} from '../../records/entities/application.ts';
import type { Model } from '../../records/entities/model.ts';
import { refuseWithPods } from '../pods/refusals.ts';
import { markFirewallsDue } from '../provisioning/firewalls-due.ts';

const ALL_ENDPOINTS = '';

interface ExposureRequest {
  application: string;
  endpoints: string[];
}

export async function expose(
  change: Change,
  model: Model,
  request: ExposureRequest & { cidrs: string[] },
): Promise<void> {
  const application = await requireLiveApplication(change, model, request.application);
  refuseWithPods(
    model,
    'Wisp opens no way in from outside the cluster',
    `Make a Service for the pods labelled ${LABELS.application}=${application.name} in namespace ${model.name}.`,
  );
  await checkDeclared(change, model, request);
  const cidrs = request.cidrs.length > 0 ? [...new Set(request.cidrs)] : ANYWHERE;
  const names = request.endpoints.length > 0 ? request.endpoints : [ALL_ENDPOINTS];
  const exposed: ExposedEndpoints = {
    ...application.exposed,
    ...Object.fromEntries(names.map((name) => [name, { 'expose-to-cidrs': cidrs }])),
  };
  if (Object.values(exposed).flatMap((entry) => entry['expose-to-cidrs']).length > LIMITS.exposedCidrs) {
    throw new WispError('too-large', `an application is exposed to at most ${LIMITS.exposedCidrs} CIDRs`);
  }
  save(change, model, application, exposed);
}

export async function unexpose(change: Change, model: Model, request: ExposureRequest): Promise<void> {
  const application = await requireLiveApplication(change, model, request.application);
  await checkDeclared(change, model, request);
  const { exposed = {} } = application;
  const missing = request.endpoints.find((name) => !own(exposed, name));
  if (missing !== undefined) {
    throw own(exposed, ALL_ENDPOINTS)
      ? new WispError(
          'refused',
          `endpoint "${missing}" is exposed along with all the others`,
          `Unexpose "${application.name}", and then expose the endpoints that are to stay open.`,
        )
      : new WispError('refused', `endpoint "${missing}" is not exposed`);
  }
  const staying = Object.entries(exposed).filter(
    ([name]) => request.endpoints.length > 0 && !request.endpoints.includes(name),
  );
  save(change, model, application, staying.length > 0 ? Object.fromEntries(staying) : undefined);
}

async function checkDeclared(
  change: Change,
  model: Model,
  { application, endpoints }: ExposureRequest,
): Promise<void> {
  const description = await readDescription(change, model, application);
  const declared = [...new Set([...description.endpoints.map(({ name }) => name), 'juju-info'])];
  const unknown = endpoints.find((name) => !declared.includes(name));
  if (unknown === undefined) return;
  const hint = `It has ${listed(declared, 20)}.`;
  throw new WispError('not-found', `application "${application}" has no endpoint "${unknown}"`, hint);
}

function save(change: Change, model: Model, application: Application, exposed?: ExposedEndpoints): void {
  change.put(applications.key(model.uuid, application.name), { ...application, exposed });
  markFirewallsDue(change, model);
}

/** The CIDRs that may reach a port. An endpoint's own entry overrides the entry for all endpoints. */
export function cidrsFor(exposed: ExposedEndpoints, { endpoints }: OpenedPort): string[] {
  const entries =
    endpoints.length === 0
      ? Object.values(exposed)
      : endpoints.map((name) => own(exposed, name) ?? own(exposed, ALL_ENDPOINTS));
  return entries.flatMap((entry) => entry?.['expose-to-cidrs'] ?? []);
}

import { createHmac } from 'node:crypto';
import { hasDisks, LISTING_LAG, NotReady, ProvisioningError, type ResourceSpec } from '../../clouds/cloud.ts';
import { hashToken } from '../../contract/api/token.ts';
import { messageOf } from '../../contract/errors.ts';
import type { AgentConfig } from '../../contract/host/machine-directory.ts';
import { FUNCTION_TIMEOUTS } from '../../contract/stack/wiring.ts';
import { SECOND } from '../../contract/text/duration.ts';
import { type Change, transact } from '../../kernel/change.ts';
import type { KeyedContext } from '../../kernel/context.ts';
import { controllerUuid } from '../../kernel/identity.ts';
import type { WorkKey } from '../../kernel/marks.ts';
import { readOne } from '../../kernel/store/reading.ts';
import {
  type Resource,
  type ResourceDetails,
  resources,
  saveResource,
} from '../../records/entities/resource.ts';
import { tokens } from '../../records/entities/token.ts';
import { confirmAccount, openCloud } from '../cloud-access/open.ts';
import type { WorkerContext } from '../context.ts';
import { awaitsUnit, reconcileAttachment } from './attachment.ts';
import { recordAttempt, type Setback } from './attempt.ts';
import { markDisposalDue } from './disposal.ts';
import { offerEnrolment } from './enrolment.ts';
import { markFirewallsDue } from './firewalls-due.ts';
import { makeLeftover } from './leftover.ts';
import { withPlan } from './planning.ts';

/** No worker outlives its timeout, so no request of its own can be sent later than this. */
const CREATION_WINDOW = FUNCTION_TIMEOUTS.worker * SECOND;

/** Brings one resource a step nearer its goal. A cloud's failure is recorded for the user and tried again. */
export async function reconcileResource(
  context: WorkerContext,
  { model, id }: WorkKey,
): Promise<number | undefined> {
  const resource = await readOne(context.store, resources.key(model, id));
  if (!resource) return undefined;
  // Handing over here keeps a deletion from running beside a request that creates or attaches.
  if (resource.goal !== 'create')
    return void (await transact(context, async (change) => markDisposalDue(change, model, [id])));
  if (resource.details && resource.kind === 'volume' && hasDisks(resource))
    return reconcileAttachment(context, resource);
  if (resource.details || resource.stalled) return undefined;
  if ((resource.retryAt ?? 0) > context.now()) return resource.retryAt;
  return (await awaitsUnit(context, resource)) ? undefined : createResource(context, resource);
}

/** Also mends a resource that exists, since `Cloud.create` makes only what is missing. */
export async function createResource(context: WorkerContext, wanted: Resource): Promise<number | undefined> {
  const holder = wanted.within
    ? await readOne(context.store, resources.key(wanted.modelUuid, wanted.within))
    : undefined;
  if (holder && !holder.details) {
    const error = holder.lastError && `the model has no ${holder.kind}: ${holder.lastError}`;
    return transact(context, (change) => recordAttempt(change, wanted, { error }));
  }
  const spec = {
    ...(await specOf(context, wanted)),
    within: holder?.details,
    pod: wanted.pod,
    claim: wanted.claim,
  };
  let intent: Intent | undefined;
  let details: ResourceDetails;
  try {
    const cloud = await openCloud(context, wanted);
    const planned = await withPlan(context, cloud, wanted, spec);
    const place = { account: await confirmAccount(cloud, wanted), expectedAt: await cloud.locate?.(wanted) };
    intent = await transact(context, (change) => recordIntent(change, planned, place));
    if (!intent) return undefined;
    details = await cloud.create({ ...spec, plan: intent.plan });
    // Until it is listed, a deletion would find nothing and take it for gone.
    if (cloud.plan && !(await cloud.observe(wanted))) throw new NotReady('the cloud does not list it yet');
  } catch (error) {
    return transact(context, (change) => recordAttempt(change, wanted, setbackOf(error, intent)));
  }
  const { soleUntil } = intent;
  await transact(context, async (change) => {
    const resource = await change.get(resources.key(wanted.modelUuid, wanted.id));
    if (!resource) return adoptLateArrival(change, { ...wanted, details });
    Object.assign(resource, {
      details,
      expectedAt: undefined,
      attempts: 0,
      lastError: undefined,
      retryAt: undefined,
    });
    resource.createdAt ??= change.now;
    // Requests that follow one plan can make only one thing, and this is it.
    if (resource.plan || resource.unsettledUntil === soleUntil) resource.unsettledUntil = undefined;
    resource.plan = undefined;
    if (resource.kind === 'machine') markFirewallsDue(change, { ...resource, uuid: resource.modelUuid });
    saveResource(change, resource);
    // A new disk is still to be attached.
    if (resource.goal !== 'create' || (resource.kind === 'volume' && hasDisks(resource)))
      change.markDue({ kind: 'resource', model: resource.modelUuid, id: resource.id });
  });
  return undefined;
}

interface Intent {
  /** Set when no earlier request can still land, so that this one's answer settles the matter. */
  soleUntil: number | undefined;
  plan: object | undefined;
}

async function recordIntent(
  change: Change,
  spec: ResourceSpec,
  { account, expectedAt }: Pick<Resource, 'account' | 'expectedAt'>,
): Promise<Intent | undefined> {
  const resource = await change.get(resources.key(spec.modelUuid, spec.id));
  if (resource?.goal !== 'create') return undefined;
  const sole = (resource.unsettledUntil ?? 0) <= change.now;
  resource.plan ??= spec.plan;
  resource.account ??= account;
  resource.expectedAt = expectedAt;
  resource.unsettledUntil = change.now + CREATION_WINDOW + (resource.plan ? LISTING_LAG : 0);
  if (spec.kind === 'machine' && resource.cloudType === 'ec2') {
    await offerEnrolment(change, resource, hashToken(spec.agent.token));
  } else if (spec.kind === 'machine' && !resource.agentTokenHash) {
    resource.agentTokenHash = hashToken(spec.agent.token);
    change.put(tokens.key(resource.agentTokenHash), {
      kind: 'agent',
      model: spec.modelUuid,
      machine: spec.agent.machine,
    });
  }
  saveResource(change, resource);
  return { soleUntil: sole ? resource.unsettledUntil : undefined, plan: resource.plan };
}

function setbackOf(error: unknown, intent: Intent | undefined): Setback {
  if (error instanceof NotReady) return { settled: error.listed };
  const stalled = error instanceof ProvisioningError;
  const settled = stalled && intent?.plan !== undefined && intent.soleUntil !== undefined;
  return { error: messageOf(error), stalled, settled };
}

/** Its record was forgotten while it was being made. What it holds was never used, so it is deleted. */
function adoptLateArrival(change: Change, resource: Resource): void {
  makeLeftover(change, {
    ...resource,
    goal: 'delete',
    goalSince: change.now,
    attempts: 0,
    retryAt: undefined,
  });
  change.markDue({ kind: 'resource', model: resource.modelUuid, id: resource.id });
}

async function specOf(
  context: WorkerContext,
  { id, kind, modelUuid, modelName, owner, cloudType, host, sizeMib, base, constraints }: Resource,
): Promise<ResourceSpec> {
  if (kind === 'volume') return { id, kind, modelUuid, sizeMib, host };
  if (kind !== 'machine') return { id, kind, modelUuid, modelName };
  const agent = await agentConfigOf(context, { id, modelUuid, owner, cloudType });
  return { id, kind, modelUuid, agent, base, constraints };
}

export async function agentConfigOf(
  context: KeyedContext,
  { id, modelUuid, owner, cloudType }: Pick<Resource, 'id' | 'modelUuid' | 'owner' | 'cloudType'>,
): Promise<AgentConfig> {
  // Derived rather than drawn, so that every try hands the machine the same token and none has to be stored.
  const secret = createHmac('sha256', await context.controllerKey()).update(`agent-token:${modelUuid}:${id}`);
  return {
    apiUrl: context.apiUrl,
    ...(cloudType !== 'local' && context.tls),
    token: `wisp_${secret.digest('base64url')}`,
    controllerUuid: await controllerUuid(context),
    modelUuid,
    machine: owner.id,
  };
}

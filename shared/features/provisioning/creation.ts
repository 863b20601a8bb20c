// Asking a cloud to make a resource. The intent is stored first, so that a crash loses track of nothing.

import {
  DoubtfulRefusal,
  NotReady,
  type Preparation,
  ProvisioningError,
  type ResourceSpec,
  TryInstead,
} from '../../clouds/cloud.ts';
import { can, providerOf } from '../../clouds/registry.ts';
import { hashToken } from '../../contract/api/token.ts';
import type { AgentConfig } from '../../contract/host/machine-directory.ts';
import { FUNCTION_TIMEOUTS } from '../../contract/stack/wiring.ts';
import { SECOND } from '../../contract/text/duration.ts';
import { type Change, transact } from '../../kernel/change.ts';
import { readOne } from '../../kernel/store/reading.ts';
import { impliedRemoval } from '../../records/entities/removal.ts';
import {
  FRESH_TRIES,
  isDisposed,
  isWanted,
  type PendingResource,
  type Resource,
  type ResourceDetails,
  resources,
  saveResource,
  toDisposed,
  toReady,
  type WantedResource,
} from '../../records/entities/resource.ts';
import { tokens } from '../../records/entities/token.ts';
import { openCloud } from '../cloud-access/open.ts';
import type { WorkerContext } from '../context.ts';
import { isDiskVolume } from './attachment.ts';
import { countAttempt, reportFailure } from './attempt.ts';
import { markDisposalDue } from './disposal.ts';
import { offerEnrolment } from './enrolment.ts';
import { markFirewallsDue } from './firewalls-due.ts';
import { makeLeftover } from './leftover.ts';
import { takesProfiles } from './profiles.ts';
import { hastenVolumes } from './retry.ts';
import { specOf } from './spec.ts';

/** A worker cannot outlive its timeout, so it cannot send a create request later than this after recording the intent. */
const CREATION_WINDOW = FUNCTION_TIMEOUTS.worker * SECOND;

/** A doubtful refusal usually passes in seconds, so status does not show it as an error for this long. */
const QUIET_DOUBT = 30 * SECOND;

interface Intent extends Preparation {
  /** The `unsettledUntil` that this try set, unless an earlier try's request could still take effect. */
  soleUntil: number | undefined;
}

interface Setback {
  error?: string | undefined;
  /** The cloud would refuse again. */
  stalled?: boolean;
  /** The refusal may pass by itself. */
  doubtful?: boolean;
  /** The request to send in place of the refused one. */
  instead?: object | undefined;
  /** No request is still in flight: the cloud already lists whatever was created. */
  settled?: boolean;
}

/** Also repairs a ready resource, since `Cloud.create` makes only what is missing. Gives the time of the next try. */
export async function createResource(
  context: WorkerContext,
  wanted: WantedResource,
): Promise<number | undefined> {
  const parent = wanted.within
    ? await readOne(context.store, resources.key(wanted.modelUuid, wanted.within))
    : undefined;
  if (parent && !parent.details) {
    const error = parent.lastError && `the model has no ${parent.kind}: ${parent.lastError}`;
    return recordSetback(context, wanted, { error });
  }
  const spec = await specOf(context, wanted, parent?.details);
  let intent: Intent | undefined;
  let details: ResourceDetails;
  try {
    const cloud = await openCloud(context, wanted);
    const prepared = await cloud.prepare(spec);
    intent = await transact(context, (change) => recordIntent(change, spec, prepared));
    if (!intent) return undefined;
    const asked = { ...spec, payload: intent.payload, request: intent.request };
    details = await cloud.create(asked);
    // Until the cloud lists the resource, a deletion would find nothing and conclude that it is gone.
    if (providerOf(wanted).listingLag > 0 && !(await cloud.observe(asked)))
      throw new NotReady('the cloud does not list it yet');
  } catch (error) {
    if (error instanceof NotReady) return recordSetback(context, wanted, { settled: error.listed });
    const instead = error instanceof TryInstead ? error.request : undefined;
    const doubtful = error instanceof DoubtfulRefusal;
    const stalled = error instanceof ProvisioningError && !doubtful;
    const isRefused = stalled || instead !== undefined;
    const settled = isRefused && intent?.request !== undefined && intent.soleUntil !== undefined;
    const cause = reportFailure(context, wanted, 'create', error);
    return recordSetback(context, wanted, { error: cause, stalled, doubtful, instead, settled });
  }
  await recordCreation(context, wanted, intent, details);
  return undefined;
}

/**
 * Gives undefined if the resource is no longer wanted.
 * If another worker has already stored a request or payload, that one wins.
 */
async function recordIntent(
  change: Change,
  spec: ResourceSpec,
  prepared: Preparation,
): Promise<Intent | undefined> {
  const resource = await change.get(resources.key(spec.modelUuid, spec.id));
  if (!isWanted(resource)) return undefined;
  const isSole = (resource.unsettledUntil ?? 0) <= change.now;
  resource.requested = true;
  resource.payload ??= prepared.payload;
  resource.unsettledUntil = change.now + CREATION_WINDOW + providerOf(resource).listingLag;
  if (resource.state !== 'ready') resource.request ??= prepared.request;
  if (spec.kind === 'machine') await admitAgent(change, resource, spec.agent);
  saveResource(change, resource);
  return {
    soleUntil: isSole ? resource.unsettledUntil : undefined,
    payload: resource.payload,
    request: resource.state === 'ready' ? prepared.request : resource.request,
  };
}

/** Registers the token that the machine is given: as a one-time enrolment token, or else as its agent's own. */
async function admitAgent(change: Change, machine: Resource, agent: AgentConfig): Promise<void> {
  const hash = hashToken(agent.token);
  if (can(machine, 'readable-boot-data')) return offerEnrolment(change, machine, hash);
  if (machine.agentTokenHash) return;
  machine.agentTokenHash = hash;
  change.put(tokens.key(hash), { kind: 'agent', model: machine.modelUuid, machine: agent.machine });
}

function recordSetback(
  context: WorkerContext,
  { modelUuid, id }: Resource,
  setback: Setback,
): Promise<number | undefined> {
  return transact(context, async (change) => {
    const resource = await change.get(resources.key(modelUuid, id));
    // The resource's disposal began meanwhile, and is due at once.
    if (!isWanted(resource)) return resource && change.now;
    if (setback.settled) resource.unsettledUntil = undefined;
    countAttempt(resource, setback.error, change.now);
    if (resource.state !== 'ready') decideNextTry(resource, setback, change.now);
    saveResource(change, resource);
    return resource.retryAt;
  });
}

function decideNextTry(
  resource: PendingResource,
  { stalled, doubtful, instead }: Setback,
  now: number,
): void {
  if (doubtful) resource.doubtedSince ??= now;
  const doubtedFor = now - (resource.doubtedSince ?? now);
  if (doubtful && doubtedFor < QUIET_DOUBT) resource.lastError = undefined;
  const isFinal = stalled || (doubtful && doubtedFor >= providerOf(resource).listingLag);
  resource.state = isFinal ? 'stalled' : 'creating';
  if (!isFinal && !instead) return;
  if (resource.request) resource.refusals++;
  Object.assign(resource, { request: instead, doubtedSince: undefined, retryAt: undefined });
  if (instead) Object.assign(resource, FRESH_TRIES, { retryAt: now });
}

function recordCreation(
  context: WorkerContext,
  wanted: WantedResource,
  { payload, request, soleUntil }: Intent,
  details: ResourceDetails,
): Promise<void> {
  return transact(context, async (change) => {
    const { modelUuid: model, id, kind, cloudType } = wanted;
    const stored = await change.get(resources.key(model, id));
    if (!stored) return adoptLateArrival(change, { ...wanted, payload, requested: true }, details);
    const resource = isWanted(stored)
      ? toReady(stored, details, change.now)
      : { ...stored, ...FRESH_TRIES, details };
    // Nothing more can appear if the request was idempotent, or if this was the only try in flight.
    if (request || resource.unsettledUntil === soleUntil) resource.unsettledUntil = undefined;
    saveResource(change, resource);
    if (kind === 'machine') markFirewallsDue(change, { uuid: model, cloudType });
    if (kind === 'machine' && stored.state === 'creating' && can(stored, 'disks'))
      await hastenVolumes(change, stored);
    // A new disk is still to be attached, and a new machine's units may have changed meanwhile.
    if (isDisposed(resource) || isDiskVolume(resource) || takesProfiles(resource))
      change.markDue({ kind: 'resource', model, id });
  });
}

/** A user forgot the leftover while the resource was being created. Nothing has used the resource, so it is deleted. */
function adoptLateArrival(change: Change, wanted: WantedResource, details: ResourceDetails): void {
  const removal = impliedRemoval(wanted.owner, change.now);
  makeLeftover(change, { ...toDisposed(wanted, 'deleting', removal, change.now), details });
  markDisposalDue(change, wanted.modelUuid, [wanted.id]);
}

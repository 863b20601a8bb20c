import pMap from 'p-map';
import type { IngressRule } from '../../clouds/capabilities.ts';
import { can, providerOf } from '../../clouds/registry.ts';
import { earliest } from '../../contract/lists.ts';
import { applicationOf } from '../../contract/names.ts';
import { SECOND } from '../../contract/text/duration.ts';
import { digestOf } from '../../kernel/digest.ts';
import type { WorkKey } from '../../kernel/marks.ts';
import { retryDelay } from '../../kernel/retries.ts';
import { readOne } from '../../kernel/store/reading.ts';
import type { Machine } from '../../records/entities/machine.ts';
import { isRemoved, models } from '../../records/entities/model.ts';
import type { Firewall, ReadyResource } from '../../records/entities/resource.ts';
import { machineRemoval } from '../../records/state/lineage.ts';
import { loadModelState, type ModelState } from '../../records/state/state.ts';
import { openCloud } from '../cloud-access/open.ts';
import type { WorkerContext } from '../context.ts';
import { sshCidrs } from '../models/network-options.ts';
import { amendIfReady, reportFailure } from '../provisioning/attempt.ts';
import { cidrsFor } from './expose.ts';

interface Job {
  resource: ReadyResource;
  rules: IngressRule[];
  wanted: Firewall;
}

const TIME_BUDGET = 10 * SECOND;
const NEVER_OPENED: Firewall = { digest: digestOf([]) };

/** The rules for traffic from outside the model, deduplicated and sorted so that their digest is stable. */
function ingressOf(state: ModelState, machine: Machine): IngressRule[] {
  const ssh = sshCidrs(state.model).map((cidr): IngressRule => ({ protocol: 'tcp', from: 22, to: 22, cidr }));
  const exposed = machine.units.flatMap((name) => {
    const exposure = state.applications.get(applicationOf(name))?.exposed ?? {};
    return (state.units.get(name)?.ports ?? []).flatMap((port) =>
      cidrsFor(exposure, port).map((cidr) => ({
        protocol: port.protocol,
        from: port.from,
        to: port.to,
        cidr,
      })),
    );
  });
  return [...new Set([...ssh, ...exposed].map((rule) => JSON.stringify(rule)))]
    .sort()
    .map((text) => JSON.parse(text));
}

/** Asks the cloud only about the machines whose rules have changed. */
export async function reconcileFirewalls(context: WorkerContext, key: WorkKey): Promise<number | undefined> {
  const stopAt = context.now() + TIME_BUDGET;
  const model = await readOne(context.store, models.key(key.model));
  if (!model || isRemoved(model)) return undefined;
  const state = await loadModelState(context.store, model);
  const jobs = [...state.machines.values()].flatMap((machine) => jobFor(state, machine) ?? []);
  const run = (job: Job): Promise<number | undefined> | number | undefined => {
    const { dueAt } = job.wanted;
    return dueAt === undefined || dueAt > context.now() || context.now() >= stopAt
      ? dueAt
      : apply(context, job);
  };
  // Lambda would freeze a job that outlived a failure, and later let it set rules that are no longer wanted.
  return earliest(await pMap(jobs, run, { concurrency: 4, stopOnError: false }));
}

function jobFor(state: ModelState, machine: Machine): Job | undefined {
  const resource = state.resources.get(machine.resource);
  const leaving = machine.units.length === 0 && machineRemoval(state, machine) !== undefined;
  if (resource?.state !== 'ready' || !can(resource, 'firewall') || leaving) return undefined;
  const rules = ingressOf(state, machine);
  const { firewall = NEVER_OPENED } = resource;
  const digest = digestOf(rules);
  return { resource, rules, wanted: firewall.digest === digest ? firewall : { digest, dueAt: 0 } };
}

async function apply(context: WorkerContext, { resource, rules, wanted }: Job): Promise<number | undefined> {
  const { digest, failures = 0 } = wanted;
  const isNew = wanted.dueAt === 0 || failures > 0;
  // The intent is stored first. Otherwise, rules that were set just before a crash could stay open unnoticed.
  if (resource.firewall?.digest !== digest) await amendIfReady(context, resource, { firewall: wanted });
  let outcome: Firewall;
  try {
    await (await openCloud(context, resource, 'firewall')).setIngress(resource, rules);
    // The cloud's list of the old rules may have been stale, so set the rules once more after its listing lag.
    outcome = { digest, dueAt: isNew ? context.now() + providerOf(resource).listingLag : undefined };
  } catch (error) {
    const dueAt = context.now() + retryDelay(failures + 1);
    outcome = {
      digest,
      dueAt,
      failures: failures + 1,
      error: reportFailure(context, resource, 'update the firewall of', error),
    };
  }
  await amendIfReady(context, resource, { firewall: outcome });
  return outcome.dueAt;
}

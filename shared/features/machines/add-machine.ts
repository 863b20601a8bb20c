import type { Seating } from '../../clouds/provider.ts';
import { can } from '../../clouds/registry.ts';
import { mergeConstraints } from '../../contract/api/schemas/constraints.ts';
import type { Change } from '../../kernel/change.ts';
import { type Machine, machines, presences } from '../../records/entities/machine.ts';
import type { Model } from '../../records/entities/model.ts';
import type { MachineWishes } from '../../records/entities/resource.ts';
import { takeNumbers } from '../../records/entities/sequences.ts';
import { defaultBase } from '../models/host-options.ts';
import { refuseMachines } from '../pods/refusals.ts';
import { requestResource } from '../provisioning/request.ts';
import { agentCanMount } from '../storage/mounting.ts';

export async function addMachine(
  change: Change,
  model: Model,
  asked: MachineWishes,
  pod?: Seating,
): Promise<Machine> {
  if (!pod) refuseMachines(model);
  const checkIsolation = can(model, 'controller-host') ? change.context.checkIsolation : undefined;
  await checkIsolation?.();
  const id = String(await takeNumbers(change, model.uuid, 'machine'));
  const wishes = {
    base: asked.base ?? defaultBase(model),
    constraints: mergeConstraints(model.constraints, asked.constraints) || undefined,
  };
  const name = pod?.seat.name;
  const resource = requestResource(change, model, {
    kind: 'machine',
    owner: { kind: 'machine', id, pod: name },
    isolated: checkIsolation && true,
    ...pod,
    ...wishes,
  });
  const machine: Machine = {
    ...wishes,
    id,
    pod: name,
    createdAt: change.now,
    resource,
    units: [],
    mounts: agentCanMount(change.context, model),
  };
  change.put(machines.key(model.uuid, id), machine);
  change.put(presences.key(model.uuid, id), {});
  return machine;
}

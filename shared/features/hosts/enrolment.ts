import { hasPods } from '../../clouds/registry.ts';
import type { Parsed } from '../../contract/api/routes/index.ts';
import { WispError } from '../../contract/errors.ts';
import type { Change } from '../../kernel/change.ts';
import { hostEntries } from '../../records/entities/enrolled-host.ts';
import { machines, presences } from '../../records/entities/machine.ts';
import type { Model } from '../../records/entities/model.ts';
import { saveResource } from '../../records/entities/resource.ts';
import { takeNumbers } from '../../records/entities/sequences.ts';
import { addToken } from '../../records/entities/token.ts';
import { newResourceId } from '../provisioning/request.ts';

export const MANUAL_PLACE = { cloud: 'manual', cloudType: 'manual' } as const;

type Host = Pick<Parsed<'addHost'>, 'address' | 'login' | 'directory' | 'base' | 'mounts' | 'tokenHash'>;

/** Records a host before its agent is installed, so that no agent ever runs without a record. */
export async function addHost(change: Change, model: Model, host: Host): Promise<string> {
  if (hasPods(model)) {
    throw new WispError('refused', `model "${model.name}" is on Kubernetes, and has no machines`);
  }
  const { address, login, directory, base, mounts, tokenHash } = host;
  const id = String(await takeNumbers(change, model.uuid, 'machine'));
  const resource = { id: newResourceId(change), kind: 'machine', modelUuid: model.uuid } as const;
  const details = { location: `${address}:${directory}`, address, login };
  saveResource(change, {
    ...resource,
    ...MANUAL_PLACE,
    modelName: model.name,
    owner: { kind: 'machine', id },
    state: 'ready',
    requested: true,
    since: change.now,
    createdAt: change.now,
    details,
    agentTokenHash: tokenHash,
    attempts: 0,
  });
  change.put(hostEntries.key(resource.id), { ...resource, details });
  await addToken(change, tokenHash, { kind: 'agent', model: model.uuid, machine: id, host: resource.id });
  const machine = {
    id,
    createdAt: change.now,
    resource: resource.id,
    units: [],
    base,
    enrolled: true,
    mounts,
  };
  change.put(machines.key(model.uuid, id), machine);
  change.put(presences.key(model.uuid, id), {});
  return id;
}

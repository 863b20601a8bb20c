import { can } from '../../clouds/registry.ts';
import type { MachineReport } from '../../contract/api/schemas/machine-report.ts';
import type { Change } from '../../kernel/change.ts';
import { machines } from '../../records/entities/machine.ts';
import { isDisposed, resources } from '../../records/entities/resource.ts';
import type { AgentToken } from '../../records/entities/token.ts';
import { followAddresses } from '../machines/addresses.ts';

/** Records the machine's boot and addresses. The hooks that they call for are derived from the record. */
export async function recordMachineReport(
  change: Change,
  agent: AgentToken,
  { boot, addresses }: MachineReport,
): Promise<void> {
  change.actor = agent.machine;
  const key = machines.key(agent.model, agent.machine);
  const machine = await change.get(key);
  const resource = machine && (await change.get(resources.key(agent.model, machine.resource)));
  if (!machine || !resource || isDisposed(resource)) return;
  // The addresses of the controller's host are not those of the machines on it.
  if (!can(resource, 'controller-host')) await followAddresses(change, machine, resource, addresses);
  const hasRebooted = machine.boot !== undefined && machine.boot !== boot;
  if (hasRebooted && resource.details?.publicAddress !== undefined)
    change.markDue({ kind: 'public-address', model: agent.model, id: resource.id });
  change.put(key, { ...machine, boot });
}

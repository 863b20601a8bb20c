import type { OpenedPort } from '../../contract/api/schemas/ports.ts';
import { WispError } from '../../contract/errors.ts';
import { isSameRange, portConflict } from '../../contract/values/ports.ts';
import type { Change } from '../../kernel/change.ts';
import { machines } from '../../records/entities/machine.ts';
import { type Unit, units } from '../../records/entities/unit.ts';

/** The ports of the machine's other units, by unit. */
export async function readNeighbourPorts(
  change: Change,
  model: string,
  unit: Unit,
): Promise<Record<string, OpenedPort[]>> {
  const machine = await change.get(machines.key(model, unit.machine));
  const names = (machine?.units ?? []).filter((name) => name !== unit.name);
  const neighbours = await Promise.all(names.map((name) => change.get(units.key(model, name))));
  return Object.fromEntries(neighbours.flatMap((other) => (other?.ports ? [[other.name, other.ports]] : [])));
}

/** `open-port` has checked for conflicts, but a hook of another unit on the machine may have committed since. */
export async function setPorts(
  change: Change,
  model: string,
  unit: Unit,
  ports: OpenedPort[],
): Promise<void> {
  const taken = await readNeighbourPorts(change, model, unit);
  const opened = ports.filter((port) => !unit.ports?.some((open) => isSameRange(open, port)));
  const [conflict] = opened.flatMap((port) => portConflict(unit.name, port, taken) ?? []);
  if (conflict) throw new WispError('refused', `cannot open ${conflict}`);
  unit.ports = ports.length > 0 ? ports : undefined;
}

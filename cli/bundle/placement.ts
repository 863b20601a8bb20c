import { WispError } from '../../shared/contract/errors.ts';
import { applicationName, machineId, unitName } from '../../shared/contract/names.ts';
import { refuseContainer } from '../input/placement.ts';

/** One entry of `to`. */
export type Placement =
  | { kind: 'new' }
  | { kind: 'machine'; id: string }
  /** Beside a unit of another application. With no `unit`, that is the one after the last that `to` has named. */
  | { kind: 'beside'; application: string; unit?: number };

export function parsePlacement(text: string): Placement {
  refuseContainer(text);
  if (text === 'new') return { kind: 'new' };
  if (machineId.safeParse(text).success) return { kind: 'machine', id: text };
  if (applicationName.safeParse(text).success) return { kind: 'beside', application: text };
  const [application = '', unit] = text.split('/');
  if (unitName.safeParse(text).success) return { kind: 'beside', application, unit: Number(unit) };
  throw new WispError(
    'invalid-request',
    `${JSON.stringify(text)} is not a placement (use a machine, an application, a unit or "new")`,
  );
}

// A scope is what a query of `wait-for` asks about: a model, application, unit or machine, with Juju's names
// for its fields.
import type { ConfigValues } from '../../shared/contract/api/schemas/charm.ts';
import type { ModelStatus } from '../../shared/contract/api/schemas/status.ts';
import { applicationOf } from '../../shared/contract/names.ts';
import { listUnits, type PlacedUnit } from '../views/units.ts';

export const KINDS = ['model', 'application', 'unit', 'machine'] as const;
export type Kind = (typeof KINDS)[number];

/** The kind of what each list holds. */
export const LISTS: Record<string, Kind> = {
  applications: 'application',
  units: 'unit',
  machines: 'machine',
};

export const FIELDS = {
  model: ['name', 'life', 'status', 'is-controller', 'config', 'applications', 'units', 'machines'],
  application: [
    ...['name', 'life', 'status', 'exposed', 'charm-url', 'min-units', 'subordinate', 'workload-version'],
    ...['units', 'machines'],
  ],
  unit: [
    ...[
      'name',
      'life',
      'application',
      'base',
      'charm-url',
      'public-address',
      'private-address',
      'machine-id',
    ],
    ...['principal', 'subordinate', 'workload-status', 'workload-message', 'agent-status', 'machines'],
  ],
  machine: ['id', 'life', 'status', 'agent-status', 'instance-status', 'base', 'container-type'],
} as const satisfies Record<Kind, readonly string[]>;

export type Value = string | number | bigint | boolean | Scope | Scope[];
export interface Scope {
  [field: string]: Value;
}
type ScopeOf<Of extends Kind> = Record<(typeof FIELDS)[Of][number], Value>;

export function describeModel(status: ModelStatus, config: ConfigValues): ScopeOf<'model'> {
  const machines = new Map(Object.keys(status.machines).map((id) => [id, describeMachine(status, id)]));
  const machinesOf = (ids: unknown[]): Scope[] =>
    [...new Set(ids)].flatMap((id) => machines.get(String(id)) ?? []);
  const units = listUnits(status).map((unit) => describeUnit(status, unit, machinesOf([unit.machine])));
  const applications = Object.entries(status.applications).map(
    ([name, application]): ScopeOf<'application'> => {
      const own = units.filter((unit) => unit.application === name);
      return {
        name,
        life: application.life ?? 'alive',
        status: application['application-status'].current,
        exposed: application.exposed,
        'charm-url': application.charm,
        'min-units': 0,
        subordinate: application['subordinate-to'] !== undefined,
        'workload-version': application.version ?? '',
        units: own,
        machines: machinesOf(own.map((unit) => unit['machine-id'])),
      };
    },
  );
  const { current } = status.model['model-status'];
  return {
    name: status.model.name,
    life: current === 'destroying' ? 'dying' : 'alive',
    status: current,
    'is-controller': false,
    config,
    applications,
    units,
    machines: [...machines.values()],
  };
}

function describeUnit(status: ModelStatus, unit: PlacedUnit, machines: Scope[]): ScopeOf<'unit'> {
  const application = applicationOf(unit.name);
  return {
    name: unit.name,
    life: unit['juju-status'].life ?? 'alive',
    application,
    base: machines[0]?.base ?? '',
    'charm-url': status.applications[application]?.charm ?? '',
    'public-address': unit['public-address'] ?? '',
    'private-address':
      status.machines[unit.machine ?? '']?.['ip-addresses']?.[0] ?? unit['public-address'] ?? '',
    'machine-id': unit.machine ?? '',
    principal: unit.principal ?? '',
    subordinate: unit.principal !== undefined,
    'workload-status': unit['workload-status'].current,
    'workload-message': unit['workload-status'].message ?? '',
    'agent-status': unit['juju-status'].current,
    machines,
  };
}

function describeMachine(status: ModelStatus, id: string): ScopeOf<'machine'> {
  const { 'juju-status': agent, 'machine-status': instance, base } = status.machines[id] ?? {};
  return {
    id,
    life: agent?.life ?? 'alive',
    status: agent?.current ?? '',
    'agent-status': agent?.current ?? '',
    'instance-status': instance?.current ?? '',
    base: base ? `${base.name}@${base.channel}` : '',
    'container-type': '',
  };
}

export function findScope(model: Scope, kind: Kind, name: string): Scope | undefined {
  if (kind === 'model') return model;
  return (model[`${kind}s`] as Scope[]).find((scope) => (scope.name ?? scope.id) === name);
}

/** The scope of something that is gone: its name, the life "dead", and blanks. */
export function deadScope(kind: Kind, name: string): Scope {
  const blanks = FIELDS[kind].map((field) => [field, Object.hasOwn(LISTS, field) ? [] : '']);
  return { ...Object.fromEntries(blanks), [kind === 'machine' ? 'id' : 'name']: name, life: 'dead' };
}

import type {
  MachineStatus,
  RelationStatus,
  StatusFacts,
  StatusInfo,
  StorageStatus,
  UnitStatus,
} from '../../shared/contract/api/schemas/status.ts';
import { needsAttention, tally } from '../../shared/contract/health/health.ts';
import type { Application, Inventory } from '../../shared/contract/health/inventory.ts';
import { formatBytes } from '../../shared/contract/limits.ts';
import { compareNames } from '../../shared/contract/text/order.ts';
import { counted } from '../../shared/contract/text/words.ts';
import { type Row, table } from '../output/table.ts';
import { formatTime } from '../output/words.ts';

function byName<Value>(record: Record<string, Value> = {}): [string, Value][] {
  return Object.entries(record).sort(([left], [right]) => compareNames(left, right));
}

function withDying(state: string, ...lives: StatusInfo['life'][]): string {
  return lives.includes('dying') ? `${state} (dying)` : state;
}

function tableOf(headings: string[], rows: Row[]): string[] {
  return rows.length > 0 ? table(headings, rows) : [];
}

export function saasTable(status: StatusFacts): string[] {
  const rows = byName(status['application-endpoints']).map(([name, saas]) => {
    const { current, message, since, life } = saas['application-status'];
    const [, store = 'local', url] = /^(?:([^:]*):)?(.*)$/s.exec(saas.url) ?? [];
    const note = current === 'error' && since ? `${message} (since ${formatTime(since)})` : message;
    return [name, withDying(current, saas.life, life), store, url, note];
  });
  return tableOf(['SAAS', 'Status', 'Store', 'URL', 'Message'], rows);
}

export function offerTable({ offers }: StatusFacts): string[] {
  const rows = byName(offers).flatMap(([name, offer]) => {
    const stale = offer['stale-consumer-count']
      ? ` (${counted(offer['stale-consumer-count'], 'stale consumer')})`
      : '';
    const connected = `${offer['active-connected-count']}/${offer['total-connected-count']}${stale}`;
    const about = [withDying(name, offer.life), offer.application, offer.charm, connected];
    return byName(offer.endpoints).map(([endpoint, { interface: kind, role }], index) => [
      ...about.map((cell) => (index === 0 ? cell : '')),
      endpoint,
      kind,
      role,
    ]);
  });
  return tableOf(['Offer', 'Application', 'Charm', 'Connected', 'Endpoint', 'Interface', 'Role'], rows);
}

function principalUnits({ applications }: StatusFacts): [string, UnitStatus][] {
  return byName(applications).flatMap(([, application]) => byName(application.units));
}

export function applicationTable({ applications }: Inventory): string[] {
  const row = (each: Application): Row => {
    const { id: name, status: application, units } = each;
    const { current, message, life } = application['application-status'];
    const state = withDying(current, application.life, life);
    return [
      name,
      application.version,
      state,
      scaleOf(units.length, application.scale),
      application['charm-name'],
      application['charm-channel'],
      application['charm-rev'],
      application.exposed ? 'yes' : 'no',
      [message, unitsNote(each)].filter(Boolean).join(' '),
    ];
  };
  return tableOf(
    ['App', 'Version', 'Status', 'Scale', 'Charm', 'Channel', 'Rev', 'Exposed', 'Message'],
    applications.map(row),
  );
}

/** A leader can call its application active while a unit is blocked. */
function unitsNote({ status, units }: Application): string | undefined {
  const [worst] = tally(units);
  if (status['application-status'].current !== 'active' || !worst || !needsAttention(worst.health))
    return undefined;
  return `(${counted(worst.count, 'unit')} ${worst.health.label})`;
}

function scaleOf(units: number, wanted = units): string | number {
  return units === wanted ? units : `${units}/${wanted}`;
}

export function unitTable(status: StatusFacts): string[] {
  const rows = principalUnits(status).flatMap(([name, unit]) => [
    unitRow(name, unit),
    ...byName(unit.subordinates).map(([subordinateName, subordinate]) =>
      unitRow(`  ${subordinateName}`, subordinate),
    ),
  ]);
  return tableOf(
    [
      'Unit',
      'Workload',
      'Agent',
      ...(status.model.type === 'caas' ? ['Pod', 'Address'] : ['Machine', 'Public address']),
      'Ports',
      'Message',
    ],
    rows,
  );
}

function unitRow(name: string, unit: UnitStatus): Row {
  const { 'workload-status': workload, 'juju-status': agent } = unit;
  const failureCause = agent.current === 'idle' && agent.message && `(${agent.message})`;
  const ownFault = agent.current === 'failed' ? agent.message : unit['provisioning-error'];
  const lagging = unit['upgrading-from'] && `(still runs ${unit['upgrading-from']})`;
  return [
    unit.leader ? `${name}*` : name,
    workload.current,
    withDying(agent.current, agent.life, workload.life),
    unit.machine ?? unit['provider-id'],
    unit['public-address'] ?? unit.address,
    unit['open-ports']?.join(','),
    [ownFault ?? (workload.message || agent.message), failureCause, lagging].filter(Boolean).join(' '),
  ];
}

export function machineTable(machines: Record<string, MachineStatus>): string[] {
  const rows = byName(machines).map(([id, machine]) => {
    const { 'juju-status': agent, 'machine-status': instance } = machine;
    const state = withDying(agent.current, agent.life, instance.life);
    return [id, state, machine['dns-name'], machine['instance-id'], agent.message || instance.message];
  });
  return tableOf(['Machine', 'State', 'Address', 'Inst id', 'Message'], rows);
}

export function relationTable(relations: RelationStatus[]): string[] {
  const rows = relations.map((relation) => [
    relation.provider,
    relation.requirer,
    relation.interface,
    relation.type,
    relation.id,
    [relation.life === 'dying' && 'dying', relation.status, relation.message].filter(Boolean).join(': '),
  ]);
  return tableOf(['Integration provider', 'Requirer', 'Interface', 'Type', 'Id', 'Message'], rows);
}

export function storageTable(storage: Record<string, StorageStatus>): string[] {
  const rows = byName(storage).map(([id, instance]) => [
    id,
    Object.keys(instance.attachments?.units ?? {}).join(','),
    instance.kind,
    instance.pool,
    instance['size-mib'] ? formatBytes(instance['size-mib'] * 2 ** 20) : '',
    withDying(instance.status.current, instance.life),
    instance.location ?? Object.values(instance.attachments?.units ?? {})[0]?.location,
    instance.status.message,
  ]);
  return tableOf(['Storage', 'Unit', 'Type', 'Pool', 'Size', 'Status', 'Location', 'Message'], rows);
}

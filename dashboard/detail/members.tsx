// What the panel says of each kind of thing.
import type { VNode } from 'preact';
import { healthOf } from '../../shared/contract/health/health.ts';
import type {
  Application,
  Inventory,
  Leftover,
  Machine,
  Member,
  Offer,
  Relation,
  Saas,
  Storage,
} from '../../shared/contract/health/inventory.ts';
import { describeEntity } from '../../shared/contract/health/removal-text.ts';
import { connectionsOf } from '../data/offers.ts';
import { LeftoverCommands } from '../parts/command.tsx';
import { Facts } from '../parts/layout.tsx';
import { StatusAndMessage } from '../parts/status.tsx';
import { when } from '../parts/time.tsx';
import { hrefWithDetail } from '../place.ts';
import { MemberList } from './member-list.tsx';
import { UnitDetail } from './unit.tsx';

interface Props<Kind> {
  inventory: Inventory;
  member: Kind;
}

export function MemberDetail({ inventory, member }: Props<Member>): VNode {
  switch (member.kind) {
    case 'unit':
      return <UnitDetail inventory={inventory} unit={member} />;
    case 'application':
      return <ApplicationDetail inventory={inventory} member={member} />;
    case 'saas':
      return <SaasDetail inventory={inventory} member={member} />;
    case 'offer':
      return <OfferDetail inventory={inventory} member={member} />;
    case 'machine':
      return <MachineDetail inventory={inventory} member={member} />;
    case 'relation':
      return <RelationDetail inventory={inventory} member={member} />;
    case 'storage':
      return <StorageDetail inventory={inventory} member={member} />;
    case 'leftover':
      return <LeftoverDetail inventory={inventory} member={member} />;
  }
}

function relationsOf({ relations }: Inventory, name: string): Relation[] {
  return relations.filter(({ provider, requirer }) => provider === name || requirer === name);
}

function describeEndpoints({ endpoints }: Saas['status'] | Offer['status']): string {
  return Object.entries(endpoints)
    .map(([name, endpoint]) => `${name} (${endpoint.interface})`)
    .join(', ');
}

function ApplicationDetail({ inventory, member: { id, status, units } }: Props<Application>): VNode {
  return (
    <>
      <Facts
        of={{
          Charm: `${status['charm-name']}, revision ${status['charm-rev']}`,
          Channel: status['charm-channel'],
          Version: status.version,
          Base: status.base && `${status.base.name}@${status.base.channel}`,
          Scale: status.scale,
          Exposed: status.exposed ? 'yes' : 'no',
          'Subordinate to': status['subordinate-to']?.join(', '),
        }}
      />
      <MemberList title="Units" members={units} />
      <MemberList title="Relations" members={relationsOf(inventory, id)} />
      <MemberList
        title="Offers"
        members={inventory.offers.filter((offer) => offer.status.application === id)}
      />
    </>
  );
}

function SaasDetail({ inventory, member: { id, status } }: Props<Saas>): VNode {
  return (
    <>
      <Facts
        of={{
          Since: when(status['application-status'].since),
          Offer: <code>{status.url}</code>,
          Endpoints: describeEndpoints(status),
        }}
      />
      <MemberList title="Relations" members={relationsOf(inventory, id)} />
    </>
  );
}

function OfferDetail({ member }: Props<Offer>): VNode {
  const { status } = member;
  const { application } = status;
  return (
    <Facts
      of={{
        Application: <a href={hrefWithDetail({ kind: 'application', id: application })}>{application}</a>,
        Endpoints: describeEndpoints(status),
        Relations: connectionsOf(member),
        'Stale consumers': status['stale-consumer-count'],
      }}
    />
  );
}

function MachineDetail({ inventory, member: { id, status } }: Props<Machine>): VNode {
  return (
    <>
      <Facts
        of={{
          Instance: <StatusAndMessage health={healthOf(status['machine-status'])} />,
          'Instance id': <code>{status['instance-id']}</code>,
          Addresses: status['ip-addresses']?.join(', '),
          Base: status.base && `${status.base.name}@${status.base.channel}`,
          Hardware: status.hardware,
          Constraints: status.constraints,
        }}
      />
      <MemberList title="Units" members={inventory.units.filter(({ machine }) => machine === id)} />
    </>
  );
}

function RelationDetail({ inventory, member: { status, provider, requirer } }: Props<Relation>): VNode {
  const ends = [...inventory.applications, ...inventory.saas].filter(
    ({ id }) => id === provider || id === requirer,
  );
  return (
    <>
      <Facts
        of={{
          Provider: status.provider,
          Requirer: status.requirer,
          Interface: status.interface,
          Type: status.type,
        }}
      />
      <MemberList title="Between" members={ends} />
    </>
  );
}

function StorageDetail({ inventory, member: { status } }: Props<Storage>): VNode {
  const attachedUnits = Object.keys(status.attachments?.units ?? {});
  const path = Object.values(status.attachments?.units ?? {})[0]?.location;
  return (
    <>
      <Facts
        of={{
          Kind: status.kind,
          Pool: status.pool,
          Persistent: status.persistent ? 'Yes' : 'No, it goes with its unit',
          Location: status.location && <code>{status.location}</code>,
          'On its machine': path !== status.location && path && <code>{path}</code>,
        }}
      />
      <MemberList
        title="Attached to"
        members={inventory.units.filter(({ id }) => attachedUnits.includes(id))}
      />
    </>
  );
}

function LeftoverDetail({ member: { id, status } }: Props<Leftover>): VNode {
  return (
    <>
      <Facts
        of={{
          Of: describeEntity(status.owner),
          Goal: `${status.goal} its ${status.kind}`,
          Since: when(status.status.since),
          Cloud: status.cloud,
          Location: <code>{status.location}</code>,
        }}
      />
      <LeftoverCommands id={id} />
    </>
  );
}

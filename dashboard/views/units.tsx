import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { tally, worstFirst } from '../../shared/contract/health/health.ts';
import type { Unit } from '../../shared/contract/health/inventory.ts';
import { Empty, matches, Search, Table } from '../parts/layout.tsx';
import { Paged } from '../parts/paged.tsx';
import { Status } from '../parts/status.tsx';
import { hrefWithDetail, type Place } from '../place.ts';

const UNITS_PER_PAGE = 100;

export function Units({ units, place }: { units: Unit[]; place: Place }): VNode {
  const [search, setSearch] = useState('');
  const [chosen, choose] = useState<string>();
  const counts = tally(units);
  // The last unit may have left the chosen status, and taken its button with it.
  const only = counts.find(({ health }) => health.label === chosen)?.health.label;
  const found = worstFirst(units).filter(
    ({ id, health, status }) =>
      (only === undefined || health.label === only) && matches(search, id, health.message, addressOf(status)),
  );
  return (
    <section class="pane scrolls" aria-label="Units">
      <div class="toolbar">
        <Search label="Find a unit, message or address" value={search} onChange={setSearch} />
        {counts.map(({ health, count }) => (
          <button
            key={health.label}
            type="button"
            aria-pressed={health.label === only}
            onClick={() => choose(health.label === only ? undefined : health.label)}
          >
            <Status health={health} count={count} />
          </button>
        ))}
      </div>
      {found.length === 0 ? (
        <Empty title={units.length === 0 ? 'No units' : 'No unit matches'} />
      ) : (
        <Paged key={`${only} ${search}`} items={found} size={UNITS_PER_PAGE} noun="units">
          {(shown) => (
            <Table headings={['Unit', 'Status', 'Agent', 'Runs on', 'Address', 'Message']}>
              {shown.map((unit) => (
                <Row key={unit.id} unit={unit} selected={place.kind === 'unit' && place.id === unit.id} />
              ))}
            </Table>
          )}
        </Paged>
      )}
    </section>
  );
}

function addressOf(status: Unit['status']): string | undefined {
  return status['public-address'] ?? status.address;
}

function Row({ unit, selected }: { unit: Unit; selected: boolean }): VNode {
  const { id, health, status, machine } = unit;
  return (
    <tr class={selected ? 'selected' : undefined}>
      <th scope="row">
        <a href={hrefWithDetail(unit)}>{id}</a> {status.leader && <span class="tag">leader</span>}
      </th>
      <td>
        <Status health={health} />
      </td>
      <td>{status['juju-status'].current}</td>
      <td>{machine === undefined ? status['provider-id'] : `machine ${machine}`}</td>
      <td>{addressOf(status)}</td>
      <td class="fills">
        <span class="message clamped">{health.message}</span>
      </td>
    </tr>
  );
}

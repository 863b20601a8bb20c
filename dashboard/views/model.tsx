import type { VNode } from 'preact';
import { readStatus } from '../../shared/contract/api/paging.ts';
import type { Destruction } from '../../shared/contract/api/schemas/removal.ts';
import { type Inventory, takeInventory } from '../../shared/contract/health/inventory.ts';
import { isDestroying, modelHealth } from '../../shared/contract/health/model-health.ts';
import { type Client, unlessMissing } from '../data/api.ts';
import { pauseForModel } from '../data/pace.ts';
import { isStale, usePoll } from '../data/polling.ts';
import { Panel } from '../detail/panel.tsx';
import { Graph } from '../graph/graph.tsx';
import { NavLink, Troubles } from '../parts/layout.tsx';
import { Page } from '../parts/page.tsx';
import { Status } from '../parts/status.tsx';
import type { Place } from '../place.ts';
import { Outcome, Teardown } from './teardown.tsx';
import { Units } from './units.tsx';

type ModelReading = { inventory: Inventory; outcome?: never } | { inventory?: never; outcome: Destruction };

async function readModel(client: Client, model: string): Promise<ModelReading> {
  try {
    return { inventory: takeInventory(await readStatus(client, model)) };
  } catch (error) {
    unlessMissing(error);
    const outcome = await client.call('destruction', { model }).catch(unlessMissing);
    if (!outcome) throw error;
    return { outcome };
  }
}

export function Model({ name, place }: { name: string; place: Place }): VNode {
  const reading = usePoll<ModelReading>({
    read: (client) => readModel(client, name),
    // A destroyed model is watched too, since a new one may take its name.
    shortestPause: ({ inventory }) => pauseForModel(inventory?.units.length ?? 0),
  });
  const known = reading.value?.inventory;
  const summary = known && (
    <>
      {!isStale(reading) && <Status health={modelHealth(known)} />}
      <Tabs inventory={known} place={place} />
    </>
  );
  return (
    <Page title={name} summary={summary} wide={known !== undefined} reading={reading}>
      {({ inventory, outcome }) =>
        inventory ? (
          <>
            <Troubles of={inventory.status.controller.troubles} />
            <div class="split">
              <Tab inventory={inventory} place={place} />
              <Panel inventory={inventory} place={place} />
            </div>
          </>
        ) : (
          <Outcome destruction={outcome} />
        )
      }
    </Page>
  );
}

function Tabs({
  inventory: { units, status },
  place: { model, view },
}: {
  inventory: Inventory;
  place: Place;
}): VNode {
  const blockers = status.blockers.length + (status['blockers-omitted'] ?? 0);
  return (
    <nav class="tabs" aria-label="Model">
      <NavLink to={{ model }} current={view === undefined}>
        Graph
      </NavLink>
      <NavLink to={{ model, view: 'units' }} current={view === 'units'}>
        Units <span class="tag">{units.length}</span>
      </NavLink>
      <NavLink to={{ model, view: 'teardown' }} current={view === 'teardown'}>
        Teardown {blockers > 0 && <span class="tag">{blockers}</span>}
      </NavLink>
    </nav>
  );
}

function Tab({ inventory, place }: { inventory: Inventory; place: Place }): VNode {
  if (place.view === 'units') return <Units units={inventory.units} place={place} />;
  if (place.view === 'teardown') return <Teardown key={isDestroying(inventory)} inventory={inventory} />;
  return <Graph inventory={inventory} place={place} />;
}

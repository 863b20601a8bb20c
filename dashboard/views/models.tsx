import type { VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { readAll, readStatus } from '../../shared/contract/api/paging.ts';
import type { ModelInfo } from '../../shared/contract/api/schemas/model.ts';
import { type Health, tally } from '../../shared/contract/health/health.ts';
import { type Inventory, takeInventory } from '../../shared/contract/health/inventory.ts';
import { modelHealth } from '../../shared/contract/health/model-health.ts';
import { compareNames } from '../../shared/contract/text/order.ts';
import { counted, listed } from '../../shared/contract/text/words.ts';
import type { Client, Failure } from '../data/api.ts';
import { GLANCING, pauseForModel } from '../data/pace.ts';
import { isStale, usePoll } from '../data/polling.ts';
import { Session } from '../data/session.ts';
import { Empty, matches, Notice, Search, Troubles } from '../parts/layout.tsx';
import { Page } from '../parts/page.tsx';
import { Paged } from '../parts/paged.tsx';
import { Status, Tally } from '../parts/status.tsx';
import { href } from '../place.ts';

/** Each model on the page costs a request of its own. */
const MODELS_PER_PAGE = 24;
const SEARCH_FROM = 7;

interface Overview {
  models: ModelInfo[];
  leftovers: number;
  failingRemotes: string[];
  troubles: string[] | undefined;
}

async function readOverview(client: Client): Promise<Overview> {
  const [models, leftovers, remotes, { troubles }] = await Promise.all([
    readAll((cursor) => client.call('listModels', { cursor })),
    readAll((cursor) => client.call('listLeftovers', { cursor })),
    readAll((cursor) => client.call('listRemoteControllers', { cursor })),
    client.call('showController', {}),
  ]);
  return {
    models: models.sort((left, right) => compareNames(left.name, right.name)),
    leftovers: leftovers.length,
    failingRemotes: remotes.filter(({ lastError }) => lastError).map(({ name }) => name),
    troubles,
  };
}

export function Models(): VNode {
  const reading = usePoll({ read: readOverview, shortestPause: () => GLANCING });
  return (
    <Page title="Models" reading={reading}>
      {({ models, leftovers, failingRemotes, troubles }) => (
        <>
          <Troubles of={troubles} />
          {failingRemotes.length > 0 && (
            <Notice tone="fault">
              <a href={href({ view: 'remotes' })}>{counted(failingRemotes.length, 'remote controller')}</a>{' '}
              cannot be polled: {listed(failingRemotes)}.
            </Notice>
          )}
          {leftovers > 0 && (
            <Notice tone="blocked">
              <a href={href({ view: 'leftovers' })}>{counted(leftovers, 'leftover')}</a> may still exist in a
              cloud.
            </Notice>
          )}
          <ModelList models={models} />
        </>
      )}
    </Page>
  );
}

function ModelList({ models }: { models: ModelInfo[] }): VNode {
  const { user, controller } = useContext(Session);
  const [search, setSearch] = useState('');
  if (models.length === 0) {
    return (
      <Empty title="No models">
        There is none that {user} may read. "wisp add-model NAME -c {controller}" makes one.
      </Empty>
    );
  }
  const found = models.filter(({ name, cloud }) => matches(search, name, cloud));
  return (
    <>
      {(models.length >= SEARCH_FROM || search) && (
        <div class="toolbar">
          <Search label="Find a model" value={search} onChange={setSearch} />
        </div>
      )}
      {found.length === 0 && <Empty title="No model matches" />}
      <Paged key={search} items={found} size={MODELS_PER_PAGE} noun="models">
        {(shown) => (
          <ul class="models">
            {shown.map((model) => (
              <ModelCard key={model.uuid} model={model} />
            ))}
          </ul>
        )}
      </Paged>
    </>
  );
}

function unread(failure: Failure | undefined): Health {
  if (!failure) return { tone: 'unknown', label: 'reading' };
  if (failure.code === 'not-found') return { tone: 'leaving', label: 'removed' };
  return { tone: 'unknown', label: 'not known', message: failure.message };
}

function ModelCard({ model }: { model: ModelInfo }): VNode {
  const reading = usePoll<Inventory>({
    read: async (client) => takeInventory(await readStatus(client, model.uuid)),
    shortestPause: ({ units }) => pauseForModel(units.length, GLANCING),
  });
  const { value, failure } = reading;
  const inventory = failure?.code === 'not-found' ? undefined : value;
  const health = inventory && !isStale(reading) ? modelHealth(inventory) : unread(failure);
  return (
    <li class={`card model ${health.tone} ${isStale(reading) ? 'stale' : ''}`}>
      <div class="title">
        <h2>
          <a href={href({ model: model.name, view: model.life === 'dying' ? 'teardown' : undefined })}>
            {model.name}
          </a>
        </h2>
        <Status health={health} />
      </div>
      <p class="muted">
        {[model.cloud, model.region].filter(Boolean).join('/')}
        {inventory &&
          ` · ${counted(inventory.applications.length, 'application')} · ${counted(inventory.units.length, 'unit')}`}
      </p>
      <p class="message clamped">{health.message}</p>
      <div class="bar" aria-hidden="true">
        {tally(inventory?.units ?? []).map(({ health: { label, tone }, count }) => (
          <span key={label} class={tone} style={{ flexGrow: count }} />
        ))}
      </div>
      <Tally of={inventory?.units ?? []} />
    </li>
  );
}

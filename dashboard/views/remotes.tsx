import type { VNode } from 'preact';
import { readAll } from '../../shared/contract/api/paging.ts';
import type { RemoteControllerInfo } from '../../shared/contract/api/schemas/offer.ts';
import { type Health, worstFirst } from '../../shared/contract/health/health.ts';
import { GLANCING } from '../data/pace.ts';
import { usePoll } from '../data/polling.ts';
import { Empty, Facts } from '../parts/layout.tsx';
import { Page } from '../parts/page.tsx';
import { Status } from '../parts/status.tsx';
import { due, when } from '../parts/time.tsx';
import { href } from '../place.ts';

export function Remotes(): VNode {
  const reading = usePoll({
    read: (client) => readAll((cursor) => client.call('listRemoteControllers', { cursor })),
    shortestPause: () => GLANCING,
  });
  return (
    <Page title="Remote controllers" reading={reading}>
      {(remotes) =>
        remotes.length === 0 ? (
          <Empty title="No remote controllers">
            One is polled for as long as a model here consumes its offers.
          </Empty>
        ) : (
          worstFirst(remotes.map((remote) => ({ remote, health: remoteHealth(remote) }))).map((each) => (
            <Remote key={each.remote.uuid} {...each} />
          ))
        )
      }
    </Page>
  );
}

function remoteHealth({ lastError, lastPoll }: RemoteControllerInfo): Health {
  if (lastError) return { tone: 'fault', label: lastError.reason, message: lastError.message };
  return lastPoll ? { tone: 'ok', label: 'answering' } : { tone: 'busy', label: 'not polled yet' };
}

function Remote({ remote, health }: { remote: RemoteControllerInfo; health: Health }): VNode {
  const consumers = remote.consumers.map(({ model, saas }) => (
    <a key={`${model}.${saas}`} href={href({ model, kind: 'saas', id: saas })}>
      {model}.{saas}
    </a>
  ));
  return (
    <article class="card">
      <div class="title">
        <h2>{remote.name}</h2>
        <Status health={health} />
      </div>
      {health.message && <pre>{health.message}</pre>}
      <Facts
        of={{
          Consumers: consumers.length > 0 ? <span class="tally">{consumers}</span> : 'none that you may read',
          'Failing since': when(remote.lastError?.since),
          'Last poll': when(remote.lastPoll) ?? 'never',
          'Next poll': due(remote.nextPoll),
          Address: <code>{remote.url}</code>,
          UUID: <code>{remote.uuid}</code>,
        }}
      />
    </article>
  );
}

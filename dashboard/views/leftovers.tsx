import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { readAll } from '../../shared/contract/api/paging.ts';
import type { Leftover } from '../../shared/contract/api/schemas/removal.ts';
import { leftoverHealth, leftoverStatus } from '../../shared/contract/health/health.ts';
import { describeResource } from '../../shared/contract/health/removal-text.ts';
import { GLANCING } from '../data/pace.ts';
import { usePoll } from '../data/polling.ts';
import { Session } from '../data/session.ts';
import { LeftoverCommands } from '../parts/command.tsx';
import { capitalised, Empty, Facts } from '../parts/layout.tsx';
import { Page } from '../parts/page.tsx';
import { Paged } from '../parts/paged.tsx';
import { Status } from '../parts/status.tsx';
import { due, when } from '../parts/time.tsx';

const LEFTOVERS_PER_PAGE = 25;

export function Leftovers(): VNode {
  const { controller, user } = useContext(Session);
  const reading = usePoll({
    read: (client) => readAll((cursor) => client.call('listLeftovers', { cursor })),
    shortestPause: () => GLANCING,
  });
  return (
    <Page title="Leftovers" reading={reading}>
      {(leftovers) =>
        leftovers.length === 0 ? (
          <Empty title="No leftovers">
            None is on record now for a model that {user} may read. One that was forgotten may still exist:
            "wisp events --all -c {controller}" lists those.
          </Empty>
        ) : (
          <>
            <p class="muted">
              Cloud resources that are not confirmed gone. The controller keeps trying until they are, or
              until you forget them.
            </p>
            <Paged items={leftovers} size={LEFTOVERS_PER_PAGE} noun="leftovers">
              {(shown) => shown.map((leftover) => <LeftoverCard key={leftover.id} leftover={leftover} />)}
            </Paged>
          </>
        )
      }
    </Page>
  );
}

function LeftoverCard({ leftover }: { leftover: Leftover }): VNode {
  const { id, kind, owner, model, goal, location } = leftover;
  const health = leftoverHealth(leftoverStatus(leftover));
  return (
    <article class="card">
      <div class="title">
        <h2>
          {capitalised(describeResource(kind, owner).replace(/^the /, ''))}{' '}
          <span class="muted">from {model}</span>
        </h2>
        <Status health={health} />
      </div>
      {health.message && <pre>{health.message}</pre>}
      <Facts
        inline
        of={{
          Goal: goal === 'delete' ? 'delete it' : 'release it and keep its data',
          Since: when(leftover.since),
          Tries: leftover.attempts,
          'Next try': due(leftover.nextRetry),
          Cloud: leftover.cloud,
          Location: <code>{location}</code>,
        }}
      />
      <LeftoverCommands id={id} />
    </article>
  );
}

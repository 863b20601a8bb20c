import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Destruction } from '../../shared/contract/api/schemas/removal.ts';
import type { Inventory } from '../../shared/contract/health/inventory.ts';
import { isDestroying } from '../../shared/contract/health/model-health.ts';
import { countRemaining, PHASES } from '../../shared/contract/health/removal-text.ts';
import { formatDuration, SECOND } from '../../shared/contract/text/duration.ts';
import { counted } from '../../shared/contract/text/words.ts';
import { unlessMissing } from '../data/api.ts';
import { pauseForModel } from '../data/pace.ts';
import { refreshAll, usePoll } from '../data/polling.ts';
import { capitalised, Empty, Facts, Notice } from '../parts/layout.tsx';
import { Loaded } from '../parts/page.tsx';
import { Glyph } from '../parts/status.tsx';
import { useNow, When, when } from '../parts/time.tsx';
import { href } from '../place.ts';
import { Blockers } from './blockers.tsx';

/** The model's destroy, or else the removals under way in it. */
export function Teardown({ inventory }: { inventory: Inventory }): VNode {
  const model = inventory.status.model.name;
  const { leftovers } = inventory;
  const reading = usePoll({
    async read(client) {
      const [destruction, blockers] = await Promise.all([
        isDestroying(inventory) ? client.call('destruction', { model }) : undefined,
        client.call('why', { model }).catch(unlessMissing),
      ]);
      return { destruction, blockers };
    },
    shortestPause: () => pauseForModel(inventory.units.length),
  });
  const ended = reading.value?.destruction?.state === 'removed';
  useEffect(() => {
    if (ended) refreshAll();
  }, [ended]);
  return (
    <section class="pane scrolls" aria-label="Teardown">
      <Loaded reading={reading} brief>
        {({ destruction, blockers }) => (
          <>
            {destruction && <Progress destruction={destruction} />}
            {leftovers.length > 0 && (
              <Notice tone="blocked">
                <a href={href({ view: 'leftovers' })}>{counted(leftovers.length, 'leftover')}</a> of this
                model may still exist in a cloud.
              </Notice>
            )}
            {blockers && blockers.trees.length > 0 ? (
              <Blockers {...blockers} />
            ) : (
              !destruction &&
              leftovers.length === 0 && (
                <Empty title="Nothing is being removed">
                  While a model, application, unit or relation is being removed, what it waits for is shown
                  here.
                </Empty>
              )
            )}
          </>
        )}
      </Loaded>
    </section>
  );
}

export function Outcome({ destruction }: { destruction: Destruction }): VNode {
  const { leftoverCount, released } = destruction;
  return (
    <>
      <Progress destruction={destruction} />
      {leftoverCount > 0 && (
        <Notice tone="blocked">
          It had <a href={href({ view: 'leftovers' })}>{counted(leftoverCount, 'leftover')}</a> when it was
          removed.
        </Notice>
      )}
      {released.map(({ storage, location }) => (
        <Notice key={storage} tone="ok">
          The data of storage {storage} is kept in <code>{location}</code>.
        </Notice>
      ))}
    </>
  );
}

function Progress({ destruction }: { destruction: Destruction }): VNode {
  const { state, remaining, requestedBy, startedAt, force, forceAt, storage, endedAt } = destruction;
  return (
    <div class="card progress">
      {state === 'removed' ? <h2>The model has been destroyed</h2> : <Deadline destruction={destruction} />}
      {destruction.phase !== 'done' && <Phases destruction={destruction} />}
      <Facts
        inline
        of={{
          Started: (
            <>
              <When time={startedAt} /> by {requestedBy}
            </>
          ),
          Flags: [force && '--force', storage && `--${storage}-storage`].filter(Boolean).join(' '),
          'Hooks skipped from': state !== 'removed' && when(forceAt),
          Ended: when(endedAt),
          Left: countRemaining(remaining).join(', '),
        }}
      />
    </div>
  );
}

function Deadline({ destruction: { deadline, force, state } }: { destruction: Destruction }): VNode {
  const left = Date.parse(deadline) - useNow();
  const passed = state === 'blocked' || left < SECOND;
  const unforced = passed
    ? 'Nothing has been abandoned. The model stays dying, and finishes by itself once its blockers clear.'
    : 'Nothing is abandoned at the deadline: the model stays dying, and finishes by itself once its blockers clear.';
  return (
    <div>
      <h2 title={new Date(deadline).toString()}>
        {passed ? (
          <>
            The deadline passed <When time={deadline} />
          </>
        ) : (
          <>
            <span role="timer">{formatDuration(left).replace(/[hm](?=\d)/g, '$& ')}</span> to the deadline
          </>
        )}
      </h2>
      <p class="muted">
        {force
          ? 'At the deadline the model is removed, and what is not confirmed gone becomes a leftover.'
          : unforced}
      </p>
    </div>
  );
}

/** A phase that is over gets no tick, since force may have cut it short. */
function Phases({ destruction: { phase, state } }: { destruction: Destruction }): VNode {
  const tone = state === 'blocked' ? 'blocked' : 'busy';
  return (
    <ol class="phases" aria-label="Phases">
      {Object.entries(PHASES).map(([name, label]) => (
        <li key={name} class={tone} aria-current={name === phase ? 'step' : undefined}>
          {name === phase && <Glyph tone={tone} />} {capitalised(label)}
        </li>
      ))}
    </ol>
  );
}

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Blocker, BlockerTree } from '../../shared/contract/api/schemas/removal.ts';
import { blockerHealth, needsAttention } from '../../shared/contract/health/health.ts';
import { describeEntity, isForcing } from '../../shared/contract/health/removal-text.ts';
import { Commands } from '../parts/command.tsx';
import { Facts } from '../parts/layout.tsx';
import { Glyph } from '../parts/status.tsx';
import { due, when } from '../parts/time.tsx';
import { hrefWithDetail } from '../place.ts';

/** The most urgent come first, and the rest of a long list seldom says anything new. */
const SHOWN_AT_FIRST = 3;

export function Blockers({ trees, omitted }: { trees: BlockerTree[]; omitted: number }): VNode {
  return (
    <div class="card blockers">
      <h2>What it waits for</h2>
      <Branches trees={trees} omitted={omitted} />
    </div>
  );
}

function Branches({ trees, omitted = 0 }: { trees: BlockerTree[]; omitted: number | undefined }): VNode {
  const [all, showAll] = useState(false);
  const folds = trees.length > SHOWN_AT_FIRST + 1;
  return (
    <ul>
      {(folds && !all ? trees.slice(0, SHOWN_AT_FIRST) : trees).map((tree) => (
        <Branch
          key={`${tree.entity.kind} ${tree.entity.id}`}
          tree={tree}
          repeats={trees.find(({ message }) => message === tree.message) !== tree}
        />
      ))}
      {folds && (
        <li>
          <button type="button" aria-expanded={all} onClick={() => showAll(!all)}>
            {all ? 'Show fewer' : `Show ${trees.length - SHOWN_AT_FIRST} more`}
          </button>
        </li>
      )}
      {omitted > 0 && <li class="muted">and {omitted} more, which are not listed</li>}
    </ul>
  );
}

/** A parent's `--force` commands come after its causes, so that their gentler remedies are read first. */
function Branch({ tree, repeats }: { tree: BlockerTree; repeats: boolean }): VNode {
  const { causes, omitted, reason, commands } = tree;
  const forcing = causes.length > 0 && reason !== 'waiting' ? commands.filter(isForcing) : [];
  return (
    <li>
      <Cause
        blocker={{ ...tree, commands: commands.filter((each) => !forcing.includes(each)) }}
        repeats={repeats}
      />
      {(causes.length > 0 || omitted) && <Branches trees={causes} omitted={omitted} />}
      {forcing.length > 0 && (
        <details class="cause">
          <summary>As a last resort</summary>
          <Commands commands={forcing} />
        </details>
      )}
    </li>
  );
}

/** Opens a fault, unless it `repeats` the message of one above it. */
function Cause({ blocker, repeats }: { blocker: Blocker; repeats: boolean }): VNode {
  const { entity, reason, message, output = [], remedy, commands } = blocker;
  const health = blockerHealth(blocker, Date.now());
  const name = describeEntity(entity);
  const hasDetail = entity.kind !== 'model' && !entity.pod;
  const headline = (
    <p class="headline">
      <Glyph tone={health.tone} />
      <span>
        <strong>{hasDetail ? <a href={hrefWithDetail(entity)}>{name}</a> : name}</strong>{' '}
        <span class={reason === 'waiting' ? 'message muted' : 'message'}>{message}</span>{' '}
        {reason !== 'waiting' && <span class="tag">{reason}</span>}
      </span>
    </p>
  );
  if (reason === 'waiting') return headline;
  return (
    <>
      {headline}
      <details class="cause" open={needsAttention(health) && !repeats}>
        <summary>Details</summary>
        <Facts
          inline
          of={{
            Since: when(blocker.since),
            'Exit code': blocker['exit-code'],
            'Last heard': when(blocker['last-heard']),
            'Next retry': due(blocker['next-retry']),
            Forced: when(blocker['forced-at']),
          }}
        />
        {output.length > 0 && <pre>{output.join('\n')}</pre>}
        {remedy && <p>{remedy}</p>}
        {commands.length > 0 && (
          <>
            <p class="muted">To get past it, gentlest first:</p>
            <Commands commands={commands} />
          </>
        )}
      </details>
    </>
  );
}

import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { type Inventory, type Member, membersOf } from '../../shared/contract/health/inventory.ts';
import { isDestroying, problemsOf } from '../../shared/contract/health/model-health.ts';
import { Facts, Notice } from '../parts/layout.tsx';
import { StatusAndMessage, Tally } from '../parts/status.tsx';
import { href, hrefWithDetail, type Place } from '../place.ts';
import { MemberList } from './member-list.tsx';
import { MemberDetail } from './members.tsx';

interface Props {
  inventory: Inventory;
  place: Place;
}

/** What the address selects, or else, beside the graph, a summary of the model. */
export function Panel({ inventory, place }: Props): VNode | null {
  const { kind, id, view } = place;
  if (kind === undefined || id === undefined)
    return view === undefined ? <Summary inventory={inventory} /> : null;
  const member = membersOf(inventory).find((each) => each.kind === kind && each.id === id);
  return <Detail inventory={inventory} kind={kind} id={id} member={member} />;
}

function Detail(props: {
  inventory: Inventory;
  kind: string;
  id: string;
  member: Member | undefined;
}): VNode {
  const { inventory, kind, id, member } = props;
  const panel = useRef<HTMLElement>(null);
  const opener = useRef<Element | null>(null);
  // Focus moves into the panel, and returns to where it came from when the panel closes.
  useLayoutEffect(() => {
    const active = document.activeElement;
    if (active !== document.body && !panel.current?.contains(active)) opener.current = active;
    panel.current?.scrollTo(0, 0);
    panel.current?.focus();
  }, [kind, id]);
  useLayoutEffect(() => {
    const closeOnEscape = ({ key }: KeyboardEvent): void => {
      if (key === 'Escape') location.hash = hrefWithDetail();
    };
    addEventListener('keydown', closeOnEscape);
    return () => {
      removeEventListener('keydown', closeOnEscape);
      if (opener.current instanceof HTMLElement) opener.current.focus();
    };
  }, []);
  return (
    <aside class="panel" ref={panel} tabIndex={-1} aria-label={`${kind} ${id}`}>
      <div class="title">
        <h2>
          <span class="kind">{kind}</span> {id}
        </h2>
        <a class="button" href={hrefWithDetail()} aria-keyshortcuts="Escape">
          Close
        </a>
      </div>
      {member ? (
        <>
          <p>
            <StatusAndMessage health={member.health} />
          </p>
          <MemberDetail key={`${kind} ${id}`} inventory={inventory} member={member} />
        </>
      ) : (
        <p class="muted">It is not in the model. It may have been removed.</p>
      )}
    </aside>
  );
}

function Summary({ inventory }: { inventory: Inventory }): VNode {
  const { status, applications, units, machines, relations, saas, offers, storage, leftovers } = inventory;
  const { name, cloud, region } = status.model;
  const problems = problemsOf(inventory);
  return (
    <aside class="panel" aria-label="Summary">
      {(isDestroying(inventory) || status.blockers.length > 0) && (
        <Notice tone="leaving">
          {isDestroying(inventory) ? 'This model is being destroyed.' : 'A removal is under way.'}{' '}
          <a href={href({ model: name, view: 'teardown' })}>See what it waits for</a>
        </Notice>
      )}
      <h2>Summary</h2>
      <Facts
        of={{
          Cloud: [cloud, region].filter(Boolean).join('/'),
          Applications: applications.length > 0 && <Tally of={applications} />,
          Units: units.length > 0 && <Tally of={units} />,
          Machines: machines.length > 0 && <Tally of={machines} />,
          Relations: relations.length > 0 && <Tally of={relations} />,
          SAAS: saas.length > 0 && <Tally of={saas} />,
          Offers: offers.length > 0 && <Tally of={offers} />,
          Storage: storage.length > 0 && <Tally of={storage} />,
          Leftovers: leftovers.length > 0 && <Tally of={leftovers} />,
        }}
      />
      <MemberList title="Needs attention" members={problems} />
      {problems.length === 0 && <p class="muted all-clear">Nothing needs attention.</p>}
    </aside>
  );
}

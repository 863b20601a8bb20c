import type { VNode } from 'preact';
import { worstFirst } from '../../shared/contract/health/health.ts';
import type { Problem } from '../../shared/contract/health/model-health.ts';
import { Paged } from '../parts/paged.tsx';
import { Status } from '../parts/status.tsx';
import { hrefWithDetail } from '../place.ts';

const MEMBERS_PER_PAGE = 20;

export function MemberList({ title, members }: { title: string; members: Problem[] }): VNode | null {
  if (members.length === 0) return null;
  return (
    <section>
      <h3>{title}</h3>
      <Paged items={worstFirst(members)} size={MEMBERS_PER_PAGE} noun="">
        {(shown) => (
          <ul class="members">
            {shown.map((member) => (
              <li key={`${member.kind} ${member.id} ${member.health.label}`}>
                <Name of={member} />
                <Status health={member.health} />
                {member.health.message && <span class="message muted clamped">{member.health.message}</span>}
              </li>
            ))}
          </ul>
        )}
      </Paged>
    </section>
  );
}

/** Links to the detail panel, except for a problem with no `status`, of which the panel has nothing to show. */
function Name({ of }: { of: Problem }): VNode {
  const name = nameOf(of);
  return 'status' in of ? <a href={hrefWithDetail(of)}>{name}</a> : <span>{name}</span>;
}

function nameOf(problem: Problem): string {
  const { kind, id } = problem;
  if (kind === 'application' || kind === 'unit' || kind === 'saas') return id;
  if (problem.kind !== 'relation') return `${kind} ${id}`;
  const { type, provider, requirer } = problem.status;
  return type === 'peer' ? `${provider} (peers)` : `${requirer} → ${provider}`;
}

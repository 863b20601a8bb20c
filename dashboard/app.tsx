import type { VNode } from 'preact';
import type { DashboardSession } from '../shared/contract/api/dashboard.ts';
import type { Failure } from './data/api.ts';
import { Session } from './data/session.ts';
import { Empty, NavLink, sentence } from './parts/layout.tsx';
import { type Place, usePlace } from './place.ts';
import { Leftovers } from './views/leftovers.tsx';
import { Model } from './views/model.tsx';
import { Models } from './views/models.tsx';
import { Remotes } from './views/remotes.tsx';

export function App({ session }: { session: DashboardSession }): VNode {
  const place = usePlace();
  const section = place.model === undefined ? place.view : undefined;
  return (
    <Session.Provider value={session}>
      <header class="top">
        <Brand />
        <nav aria-label="Controller">
          <NavLink to={{}} current={section === undefined}>
            Models
          </NavLink>
          <NavLink to={{ view: 'remotes' }} current={section === 'remotes'}>
            Remote controllers
          </NavLink>
          <NavLink to={{ view: 'leftovers' }} current={section === 'leftovers'}>
            Leftovers
          </NavLink>
        </nav>
        <p class="who">
          {session.user} on <strong>{session.controller}</strong> <span class="tag">read-only</span>
        </p>
      </header>
      <View place={place} />
    </Session.Provider>
  );
}

function View({ place }: { place: Place }): VNode {
  if (place.model !== undefined) return <Model key={place.model} name={place.model} place={place} />;
  if (place.view === 'remotes') return <Remotes />;
  return place.view === 'leftovers' ? <Leftovers /> : <Models />;
}

function Brand(): VNode {
  return (
    <span class="brand">
      <img src="/icon.svg" alt="" width="24" height="24" /> Wisp
    </span>
  );
}

export function SignedOut({ failure }: { failure: Failure }): VNode {
  return (
    <>
      <header class="top">
        <Brand />
      </header>
      <main>
        <Empty title="This page needs a new link">
          {sentence(failure.message)} {failure.hint}
        </Empty>
      </main>
    </>
  );
}

import { createContext } from 'preact';
import type { DashboardSession } from '../../shared/contract/api/dashboard.ts';
import { closed, request } from './api.ts';

/** Unlike a cookie, `localStorage` belongs to one port. It lets a link be opened in another tab. */
const STORED = 'wisp-session';

export const Session = createContext<DashboardSession>({ key: '', controller: '', user: '' });

function codeInLink(): string | null {
  return new URLSearchParams(location.hash.slice(1)).get('code');
}

export function hasCode(): boolean {
  return codeInLink() !== null;
}

export async function startSession(): Promise<DashboardSession> {
  const code = codeInLink();
  const text = localStorage.getItem(STORED);
  const stored: DashboardSession | undefined = text === null ? undefined : JSON.parse(text);
  if (code === null) {
    if (!stored) throw closed('this address works only after a link has been opened');
    return stored;
  }
  history.replaceState(null, '', '/');
  try {
    const session = await request<DashboardSession>('/session', encodeURIComponent(code), { method: 'POST' });
    localStorage.setItem(STORED, JSON.stringify(session));
    return session;
  } catch (error) {
    // A link works once. If this browser has used it already, the stored session still works.
    if (!stored) throw error;
    return stored;
  }
}

import type { ComponentChildren, VNode } from 'preact';
import type { Tone } from '../../shared/contract/health/health.ts';
import { href, type Place } from '../place.ts';
import { Glyph } from './status.tsx';

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function sentence(text: string): string {
  return `${capitalised(text)}.`;
}

export function NavLink(props: { to: Place; current: boolean; children: ComponentChildren }): VNode {
  return (
    <a href={href(props.to)} aria-current={props.current ? 'page' : undefined}>
      {props.children}
    </a>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Notice(props: { tone: Tone; role?: 'alert'; children: ComponentChildren }): VNode {
  return (
    <div class={`notice ${props.tone}`} role={props.role}>
      <Glyph tone={props.tone} />
      <div>{props.children}</div>
    </div>
  );
}

export function Troubles({ of: troubles = [] }: { of: string[] | undefined }): VNode | null {
  if (troubles.length === 0) return null;
  return (
    <Notice tone="fault" role="alert">
      <strong>The controller is in trouble</strong>
      {troubles.map((trouble) => (
        <p key={trouble}>{capitalised(trouble)}</p>
      ))}
    </Notice>
  );
}

/** Leaves out those that have no value. */
export function Facts({ of, inline }: { of: Record<string, ComponentChildren>; inline?: boolean }): VNode {
  return (
    <dl class={inline ? 'facts inline' : 'facts'}>
      {Object.entries(of)
        .filter(([, value]) => value || value === 0)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Table({ headings, children }: { headings: string[]; children: ComponentChildren }): VNode {
  return (
    <table>
      <thead>
        <tr>
          {headings.map((heading) => (
            <th key={heading} scope="col">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

export function Search(props: { label: string; value: string; onChange(value: string): void }): VNode {
  return (
    <input
      type="search"
      aria-label={props.label}
      placeholder={props.label}
      value={props.value}
      onInput={(event) => props.onChange(event.currentTarget.value)}
    />
  );
}

export function matches(search: string, ...texts: (string | undefined)[]): boolean {
  const wanted = search.trim().toLowerCase();
  return texts.some((text) => text?.toLowerCase().includes(wanted));
}

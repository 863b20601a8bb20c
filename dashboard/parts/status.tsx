import type { VNode } from 'preact';
import { type Health, type Tone, tally } from '../../shared/contract/health/health.ts';

const DISC = 'M8 1a7 7 0 1 0 0 14A7 7 0 0 0 8 1Z';
const RING = 'M8 1.8a6.2 6.2 0 1 0 0 12.4A6.2 6.2 0 0 0 8 1.8Z';

/** `solid` is filled, `cut` is drawn over it, and `line` is drawn alone. */
const SHAPES: Record<Tone, { solid?: string; cut?: string; line?: string }> = {
  fault: {
    solid: 'M3.5 1.5h9a2 2 0 0 1 2 2v9a2 2 0 0 1-2 2h-9a2 2 0 0 1-2-2v-9a2 2 0 0 1 2-2Z',
    cut: 'm5.5 5.5 5 5m0-5-5 5',
  },
  blocked: {
    solid: 'M6.9 1.7a1.3 1.3 0 0 1 2.2 0l6.4 11a1.2 1.2 0 0 1-1 1.8h-13a1.2 1.2 0 0 1-1-1.8Z',
    cut: 'M8 5.8v3.2m0 2.8v.1',
  },
  leaving: { line: `${RING}M5.2 8h5.6` },
  busy: { line: `${RING}M8 4.8V8l2.2 1.5` },
  unknown: { line: RING },
  ok: { solid: DISC, cut: 'm5 8.2 2.1 2.1L11 6' },
};

export function Glyph({ tone }: { tone: Tone }): VNode {
  return (
    <svg class={`glyph ${tone}`} viewBox="0 0 16 16" aria-hidden="true">
      {Object.entries(SHAPES[tone]).map(([part, path]) => (
        <path key={part} class={part} d={path} />
      ))}
    </svg>
  );
}

export function Status({ health, count }: { health: Health; count?: number }): VNode {
  return (
    <span class={`status ${health.tone}`}>
      <Glyph tone={health.tone} />
      {count === undefined ? health.label : `${count} ${health.label}`}
    </span>
  );
}

export function StatusAndMessage({ health }: { health: Health }): VNode {
  return (
    <>
      <Status health={health} /> {health.message && <span class="message">{health.message}</span>}
    </>
  );
}

export function Tally({ of }: { of: { health: Health }[] }): VNode {
  return (
    <span class="tally">
      {tally(of).map(({ health, count }) => (
        <Status key={health.label} health={health} count={count} />
      ))}
    </span>
  );
}

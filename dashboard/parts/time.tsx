import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { DAY, HOUR, MINUTE, SECOND } from '../../shared/contract/text/duration.ts';

const UNITS = [
  [DAY, 'd'],
  [HOUR, 'h'],
  [MINUTE, 'm'],
  [SECOND, 's'],
] as const;

export function useNow(): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), SECOND);
    return () => clearInterval(timer);
  }, []);
  return Date.now();
}

/** One unit is enough at a glance; the exact time is in the tooltip. */
function roughly(ahead: number): string {
  const unit = UNITS.find(([length]) => Math.abs(ahead) >= length);
  if (!unit) return 'now';
  const amount = `${Math.floor(Math.abs(ahead) / unit[0])}${unit[1]}`;
  return ahead > 0 ? `in ${amount}` : `${amount} ago`;
}

export function When({ time }: { time: string }): VNode {
  const date = new Date(time);
  return (
    <time dateTime={date.toISOString()} title={date.toString()}>
      {roughly(date.getTime() - useNow())}
    </time>
  );
}

export function when(time: string | undefined): VNode | undefined {
  return time === undefined ? undefined : <When time={time} />;
}

/** For a scheduled time, which may have passed since the last reading. */
function Due({ time }: { time: string }): VNode {
  return Date.parse(time) > useNow() ? <When time={time} /> : <span>due</span>;
}

export function due(time: string | undefined): VNode | undefined {
  return time === undefined ? undefined : <Due time={time} />;
}

export function clockTime(time: string | number): string {
  return new Date(time).toTimeString().slice(0, 8);
}

export function Clock({ time }: { time: string | number }): VNode {
  const date = new Date(time);
  return (
    <time dateTime={date.toISOString()} title={date.toString()}>
      {clockTime(time)}
    </time>
  );
}

import { formatDuration, SECOND } from '../../shared/contract/text/duration.ts';

/** UTC, to the second. */
export function formatTime(timestamp: string): string {
  return `${timestamp.slice(0, 10)} ${timestamp.slice(11, 19)}Z`;
}

/** `5m ago` or `in 30s`. */
export function relativeTime(timestamp: string, now: number): string {
  const ahead = Date.parse(timestamp) - now;
  if (Math.abs(ahead) < SECOND) return 'now';
  return ahead > 0 ? `in ${formatDuration(ahead)}` : `${formatDuration(-ahead)} ago`;
}

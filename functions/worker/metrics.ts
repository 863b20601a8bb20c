import { METRICS } from '../../shared/contract/stack/wiring.ts';
import type { Health } from '../../shared/loops/sweep.ts';

/** CloudWatch turns a log line in its embedded metric format into metrics, with no call and no grant. */
export function metricsLine(health: Health, table: string, now: number): string {
  // A metric is billed for each hour in which it is written. Only the first is needed at zero: its silence is a fault.
  const values = {
    [METRICS.overdueWorkSeconds]: health.overdueWorkSeconds,
    ...(health.oldestLeftoverSeconds > 0 && {
      [METRICS.oldestLeftoverSeconds]: health.oldestLeftoverSeconds,
    }),
    ...(health.remoteOutageSeconds > 0 && { [METRICS.remoteOutageSeconds]: health.remoteOutageSeconds }),
  };
  const definition = {
    Namespace: METRICS.namespace,
    Dimensions: [[METRICS.dimension]],
    Metrics: Object.keys(values).map((Name) => ({ Name, Unit: 'Seconds' })),
  };
  const _aws = { Timestamp: now, CloudWatchMetrics: [definition] };
  return `${JSON.stringify({ _aws, [METRICS.dimension]: table, ...values })}\n`;
}

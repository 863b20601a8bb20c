import { Metrics, MetricUnit } from '@aws-lambda-powertools/metrics';
import { METRICS } from '../../shared/contract/stack/wiring.ts';
import type { Health } from '../../shared/loops/sweep.ts';

/** They are published as a log line, which CloudWatch turns into metrics with no call and no grant. */
export function healthMetrics(health: Health, table: string): Metrics {
  const metrics = new Metrics({ namespace: METRICS.namespace });
  // Powertools adds the dimension `service`, and an alarm sees only a metric with exactly its own dimensions.
  metrics.clearDefaultDimensions();
  metrics.addDimension(METRICS.dimension, table);
  for (const name of Object.keys(health) as (keyof Health)[]) {
    // A metric is billed for each hour in which it is written. Only this one is needed at zero: its silence is a fault.
    if (name === 'overdueWorkSeconds' || health[name] > 0)
      metrics.addMetric(METRICS[name], MetricUnit.Seconds, health[name]);
  }
  return metrics;
}

import { expect, test } from 'vitest';
import { healthMetrics } from '../../functions/worker/metrics.ts';

function metricsOf(health) {
  const line = healthMetrics(health, 'table').serializeMetrics();
  // The alarms name exactly these.
  expect(line).toMatchObject({
    Table: 'table',
    _aws: { CloudWatchMetrics: [{ Namespace: 'Wisp', Dimensions: [['Table']] }] },
  });
  return Object.fromEntries(line._aws.CloudWatchMetrics[0].Metrics.map(({ Name }) => [Name, line[Name]]));
}

test('a healthy sweep reports one metric, and the others only while they have a value', () => {
  const healthy = { overdueWorkSeconds: 0, oldestLeftoverSeconds: 0, remoteOutageSeconds: 0 };
  expect(metricsOf(healthy)).toEqual({ OverdueWorkSeconds: 0 });
  expect(metricsOf({ ...healthy, oldestLeftoverSeconds: 1, remoteOutageSeconds: 2 })).toEqual({
    OverdueWorkSeconds: 0,
    OldestLeftoverSeconds: 1,
    RemoteOutageSeconds: 2,
  });
});

import { MINUTE } from '../../../shared/contract/text/duration.ts';
import type { Figure, Settings } from '../support/figure.ts';
import { deployFleet, SERVERS, startMeteredPlane } from '../support/meter.ts';

export default async function* quietPoll({ units }: Settings): AsyncIterable<Figure> {
  for (const size of units) {
    const plane = await startMeteredPlane();
    try {
      const model = await deployFleet(plane, size);
      // The leader and a follower on each side of the relation.
      const machines = [0, 1, SERVERS, SERVERS + 1];
      await model.runHooks(machines);
      await plane.skip(MINUTE);
      const calls = [];
      for (const machine of machines) {
        const before = plane.store.used.calls;
        await model.agent(machine).poll();
        calls.push(plane.store.used.calls - before);
      }
      const name = `DynamoDB calls in a quiet poll, at ${size.toLocaleString('en')} units`;
      yield { name, value: Math.max(...calls), unit: 'calls', atMost: 3 };
    } finally {
      await plane.stop();
    }
  }
}

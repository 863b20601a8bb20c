import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../../shared/contract/text/duration.ts';
import { Charms } from '../../support/charms.ts';
import { BenchController } from '../support/controller.ts';
import type { Figure, Settings } from '../support/figure.ts';
import { residentMb } from '../support/usage.ts';

/** With the default of seven runs, a minute of rest is followed by a minute of samples, which spans a sweep. */
const BETWEEN_SAMPLES = 10 * SECOND;

export default async function* memory({ runs }: Settings): AsyncIterable<Figure> {
  const controller = await BenchController.create();
  const charms = new Charms();
  try {
    await controller.bootstrap({});
    await controller.ok('add-model rest');
    await controller.ok(['deploy', charms.write('idler', { hooks: { start: 'status-set active' } })]);
    await controller.untilActive('rest');
    const pids = [await controller.pid(), (await controller.json('show-machine 0')).machines[0]['agent-pid']];
    await sleep((runs - 1) * BETWEEN_SAMPLES);
    const samples = [pids.map(residentMb)];
    while (samples.length < runs) samples.push(await sleep(BETWEEN_SAMPLES).then(() => pids.map(residentMb)));
    const [host, agent] = pids.map((_, index) => Math.max(...samples.map((sample) => sample[index])));
    yield { name: 'the controller at rest', value: host, unit: 'MB', atMost: 200 };
    yield { name: 'an agent at rest', value: agent, unit: 'MB' };
  } finally {
    await controller.stop();
    charms.dispose();
  }
}

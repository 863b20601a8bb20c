import { Charms } from '../../support/charms.ts';
import { waitFor } from '../../support/wait-for.ts';
import { BenchController } from '../support/controller.ts';
import type { Figure, Settings } from '../support/figure.ts';
import { medians, timed } from '../support/timing.ts';

export default async function* sandbox({ runs }: Settings): AsyncIterable<Figure> {
  const controllers = [await BenchController.create(), await BenchController.create()];
  const charms = new Charms();
  const charm = charms.write('idler', { files: { dispatch: '#!/bin/sh\nstatus-set active\n' } });
  try {
    for (const [index, isolation] of ['namespaces', 'none'].entries()) {
      await controllers[index].bootstrap({ config: { isolation } });
      await controllers[index].ok('add-model grow');
      await controllers[index].ok(['deploy', charm]);
      await controllers[index].untilActive('grow');
    }
    const [value, bare] = await medians(runs, ...controllers.map((each) => () => timed(() => addUnit(each))));
    const name = 'a new unit in a sandbox, until it is idle';
    yield { name, value, unit: 'ms', baseline: { name: 'isolation=none', value: bare } };
  } finally {
    await Promise.all(controllers.map((controller) => controller.stop()));
    charms.dispose();
  }
}

async function addUnit(controller: BenchController): Promise<void> {
  await controller.client.call('addUnits', { model: 'grow', application: 'idler' });
  const check = async () => {
    const units = Object.values((await controller.status('grow')).applications.idler.units);
    if (units.some((unit) => unit['juju-status'].current !== 'idle')) throw new Error('a unit is busy');
  };
  await waitFor(check, { timeout: 60_000, interval: 25 });
}

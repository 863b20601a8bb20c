import { DAY } from '../../../shared/contract/text/duration.ts';
import type { Figure } from '../support/figure.ts';
import { startHandDriven } from '../support/hand-driven.ts';

export default async function* longWait(): AsyncIterable<Figure> {
  const plane = await startHandDriven();
  try {
    const model = await plane.relate(1);
    const { historyEvents } = await plane.destroy(model, { timeoutMs: DAY });
    const { state } = await model.call('destruction');
    if (state !== 'blocked') throw new Error(`the destroy is ${state}, and should have waited for its hooks`);
    yield { name: 'a destroy that waits 24 h', value: historyEvents, unit: 'history events', atMost: 4999 };
  } finally {
    await plane.stop();
  }
}

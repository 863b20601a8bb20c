import { expect, onTestFinished, test } from 'vitest';
import { HOUR, MINUTE } from '../../../../shared/contract/text/duration.ts';
import { startControlPlane } from '../../../support/control-plane.ts';
import { MemoryStore } from '../../../support/memory-store.ts';

test('a destroy of the controller that was cut short can be repeated, before or after its closure lapses', async () => {
  const plane = await startControlPlane({ store: new MemoryStore() });
  onTestFinished(() => plane.stop());
  for (const pause of [MINUTE, HOUR, 0]) {
    await plane.client.call('closeController', {});
    await expect(plane.addModel()).rejects.toThrow('the controller is being destroyed');
    await plane.skip(pause);
  }
});

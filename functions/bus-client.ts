// A quiet poll and most hooks put nothing on the bus, so a function loads this when it first does.

import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { EventBus } from '../shared/aws/event-bus.ts';
import type { Bus } from '../shared/controller/context.ts';

export function openBus(name: string): Bus {
  return new EventBus(new EventBridgeClient({ cacheMiddleware: true }), name);
}

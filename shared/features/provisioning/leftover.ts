import type { Change } from '../../kernel/change.ts';
import { recordEvent } from '../../records/entities/event.ts';
import {
  type DisposedResource,
  kindOf,
  leftoverIndex,
  saveResource,
} from '../../records/entities/resource.ts';
import { whatHolds, whereIs } from './whereabouts.ts';

export function makeLeftover(change: Change, resource: DisposedResource): void {
  const { id, modelUuid, modelName, owner } = resource;
  saveResource(change, { ...resource, leftoverSince: change.now });
  change.put(leftoverIndex.key(id), { id, model: modelUuid, since: change.now });
  recordEvent(change, { uuid: modelUuid, name: modelName }, resource.removal, {
    type: 'left-over',
    entity: owner,
    message: `its ${kindOf(resource)} at ${whereIs(resource)} was not confirmed ${resource.state === 'releasing' ? 'released (its data is kept)' : 'gone'}, and is now leftover ${id}: ${resource.lastError ?? whatHolds(resource)}`,
  });
}

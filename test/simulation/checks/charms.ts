// What a model has follows from its charms, whatever refreshes there have been.

import { applicationOf } from '../../../shared/contract/names.ts';

export function checkCharms(site, model) {
  // A model that has been removed loses its records in any order.
  if (model.outcome) return;
  for (const problem of mismatches(model))
    site.world.fail('charms', `in ${site.name}:${model.record.name}, ${problem}`);
}

function* mismatches(model) {
  const charmOf = (application) => model.of('description').get(application);
  const declares = (application, name, role, protocol) =>
    charmOf(application).endpoints.some(
      (each) => each.name === name && each.role === role && each.interface === protocol,
    );
  const live = model.all('relation').filter(({ removal }) => !removal);
  for (const relation of live) {
    for (const { application, endpoint, role, remote, implicit } of [relation.provider, relation.requirer]) {
      if (!remote && !implicit && !declares(application, endpoint, role, relation.interface))
        yield `relation ${relation.id} uses ${application}:${endpoint}, which the charm does not declare`;
    }
  }
  for (const { name, application, endpoints } of model.all('offer')) {
    const lost = endpoints.find((each) => !declares(application, each.name, each.role, each.interface));
    if (lost) yield `offer ${name} shares ${application}:${lost.name}, which the charm does not declare`;
  }
  for (const { name, removal } of model.all('application')) {
    if (removal || model.record.destruction) continue;
    for (const peer of charmOf(name).endpoints.filter(({ role }) => role === 'peer')) {
      const { length } = live.filter(
        ({ provider }) => provider.application === name && provider.endpoint === peer.name,
      );
      if (length !== 1) yield `${name}:${peer.name} has ${length} peer relations`;
    }
  }
  for (const { name, storage, removal } of model.all('application')) {
    if (!removal && storage.some(({ pool }) => pool === 'spare') && !model.of('storage-pool').has('spare'))
      yield `${name} names a pool that has been removed`;
  }
  for (const { id, resource, unit, removal } of model.all('storage')) {
    if (!resource && !unit && !removal) yield `storage ${id} has no volume, and has outlived its unit`;
  }
  for (const unit of model.all('unit')) {
    const ids = Object.keys(unit.storage);
    for (const id of ids) {
      const [name] = id.split('/');
      const room =
        charmOf(applicationOf(unit.name)).storage.find((each) => each.name === name)?.maximumCount ?? 0;
      if (ids.filter((other) => other.startsWith(`${name}/`)).length > room)
        yield `${unit.name} has storage ${id}, for which the charm has no room`;
    }
  }
}

/** A charm takes "the" relation of a peer endpoint, and ops raises an error if `relation-ids` gives two. */
export function checkSnapshot(site, unit: string, { name, relations }) {
  for (const { id, endpoint } of relations.filter(({ peer }) => peer)) {
    const twin = relations.find((other) => other.endpoint === endpoint && other.id !== id);
    if (twin)
      site.world.fail(
        'charms',
        `${name} of ${unit} sees relations ${id} and ${twin.id} on peer endpoint ${endpoint}`,
      );
  }
}

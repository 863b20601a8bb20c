import { applicationOf } from '../../../shared/contract/names.ts';

export const ENTITIES = [
  'application',
  'unit',
  'machine',
  'relation',
  'storage',
  'offer',
  'offer-consumer',
  'proxy',
  'order',
];

/** For each kind, the `[kind, id]` of all that must exist for as long as it does. */
const NEEDS = {
  unit: ({ name, machine, principal, subordinates, storage, relations }) => [
    ['application', applicationOf(name)],
    ['machine', machine],
    ['unit', principal],
    ...subordinates.map((id) => ['unit', id]),
    ...Object.keys(storage).map((id) => ['storage', id]),
    ...Object.keys(relations).map((id) => ['relation', id]),
  ],
  machine: ({ units }) => units.map((id) => ['unit', id]),
  storage: ({ unit }) => [['unit', unit]],
  // A dying relation may outlast a side that was forced away.
  relation: ({ provider, requirer, link, removal }) =>
    removal
      ? []
      : [
          ...[provider, requirer].map(({ remote, application }) => [
            'application',
            remote ? undefined : application,
          ]),
          ['proxy', link?.saas],
          ['offer-consumer', link?.consumer],
        ],
  offer: ({ application }) => [['application', application]],
  'offer-consumer': ({ offer }) => [['offer', offer]],
  order: ({ application }) => [['application', application]],
  leader: ({ unit }) => [['unit', unit]],
};

/** Nothing alive has a removed parent, and no parent names a child that has gone. */
export function checkParents(site, model) {
  const fail = (message) => site.world.fail('parents', `in ${site.name}:${model.record.name}, ${message}`);
  for (const [kind, needsOf] of Object.entries(NEEDS)) {
    for (const [id, record] of model.of(kind)) {
      const missing = needsOf(record).find(
        ([other, name]) => name !== undefined && !model.of(other).has(name),
      );
      if (missing) fail(`${kind} ${id} outlives ${missing.join(' ')}`);
    }
  }
  const survivor = model.outcome?.purged && ENTITIES.find((kind) => model.of(kind).size > 0);
  if (survivor) fail(`a ${survivor} outlives the model`);
}

// No acknowledged write is lost: it was stored, nothing older comes back over it, and it goes only with its owner.

import { applicationOf } from '../../../shared/contract/names.ts';

/** The records that hold stamps: where in the record, and whose it is. */
const STAMPED = {
  config: { values: (record) => record, owner: (id) => ['application', id] },
  'leader-settings': { values: (record) => record, owner: (id) => ['application', id] },
  'charm-state': { values: (record) => record, owner: (id) => ['unit', id] },
  bag: { values: ({ data }) => ({ stamp: data.stamp }), owner: (id) => ['relation', id.split('#')[0]] },
};

/** What a user may have removed for each kind to go, beside the thing itself and its model. */
const GOES_WITH = {
  application: () => [],
  proxy: () => [],
  offer: ({ application }) => [`application ${application}`],
  unit: ({ name, machine }) => [`application ${applicationOf(name)}`, `machine ${machine}`],
};

export function checkChange(site, { model, kind, id, before, after }) {
  const fail = (what) =>
    site.world.fail('writes', `in ${site.name}:${model.record.name}, ${kind} ${id} ${what}`);
  const subject = `${kind} ${id}`;
  if (after && !before) model.stored.add(subject);
  const [was, is] = [before, after].map((record) => record?.removal ?? record?.destruction?.removal);
  for (const request of is?.requests ?? []) model.stored.add(`${subject} ${request}`);
  if (was && after && !(is && (is.forceAt ?? Infinity) <= (was.forceAt ?? Infinity)))
    fail('lost its removal or its force');

  // A subordinate also goes with its relation, and a terminated SAAS may be replaced.
  if (!after && GOES_WITH[kind] && !before.principal && !before.endedAt) {
    const causes = [subject, `model ${model.uuid}`, ...GOES_WITH[kind](before)];
    if (!causes.some((cause) => model.askedToRemove.has(cause))) fail('went, though nobody removed it');
  }
  if (!STAMPED[kind]) return;
  const { values, owner } = STAMPED[kind];
  const [ownerKind, ownerId] = owner(id);
  if (!after) return model.of(ownerKind).has(ownerId) && fail(`went before its ${ownerKind}`);
  const [older, newer] = [before ? values(before) : {}, values(after)];
  for (const name of new Set([...Object.keys(older), ...Object.keys(newer)])) {
    if (newer[name] === older[name]) continue;
    // A refresh drops a stamp whose option has gone, or no longer takes text.
    if (kind === 'config' && model.of('description').get(id).options[name]?.type !== 'string') continue;
    if (newer[name] === undefined || model.stored.has(`${subject} ${newer[name]}`))
      fail(`lost ${older[name]}: "${name}" went back to ${newer[name]}`);
    model.stored.add(`${subject} ${newer[name]}`);
  }
}

/** `what` is `KIND ID`, and then a stamp or a removal if it is about one. */
export function checkStored(site, model, what: string) {
  if (!model.stored.has(what))
    site.world.fail(
      'writes',
      `in ${site.name}:${model.record.name}, ${what} was acknowledged and never stored`,
    );
}

/** A unit that its request's transaction could not hold is on order, unless its application is going. */
export function checkOrdered(site, model, unit: string) {
  const [application, number] = unit.split('/');
  const isOnOrder = model
    .all('order')
    .some(
      (order) =>
        order.application === application && order.next <= number && number < order.next + order.count,
    );
  const isMoot = [`application ${application}`, `model ${model.uuid}`].some((each) =>
    model.askedToRemove.has(each),
  );
  if (!isOnOrder && !isMoot) checkStored(site, model, `unit ${unit}`);
}

export function checkHookWrites(site, modelUuid: string, unit: string, { state, bags }, rejected) {
  const model = site.records.model(modelUuid);
  const ofState = `charm-state ${unit} ${state.stamp}`;
  if (rejected !== undefined) {
    if (model.stored.has(ofState)) site.world.fail('writes', `${ofState} was refused and yet stored`);
    return;
  }
  checkStored(site, model, ofState);
  for (const { relationId, owner, data } of bags) {
    // A write to a relation that the unit was forced out of is dropped.
    if (model.of('unit').get(unit)?.relations[relationId])
      checkStored(
        site,
        model,
        `bag ${relationId}#${owner === 'unit' ? unit : applicationOf(unit)} ${data.stamp}`,
      );
  }
}

// What the tests of removal share.

import { expect } from 'vitest';
import { until } from '../../../support/control-plane.ts';
import { FAILS } from '../../../support/played-agent.ts';
import { strayRecords } from '../../../support/stray-records.ts';

export const NOW = { force: true, noWait: true };

export const failing =
  (pattern) =>
  (unit, { name }) =>
    pattern.test(`${unit} ${name}`) ? FAILS : undefined;

export const effectsOf = ({ plan }) =>
  plan.effects.map(({ action, entity }) => `${action} ${entity.kind} ${entity.id}`);

export const skippedHooks = async (model) =>
  Object.fromEntries(
    (await model.events()).flatMap((e) => (e.skippedHooks ? [[e.entity.id, e.skippedHooks]] : [])),
  );

export const isDone = async (model, { removal }) => (await model.call('removalProgress', { removal })).done;

export const outline = (trees, depth = 0) =>
  trees.flatMap(({ entity, reason, causes }) => [
    `${' '.repeat(depth)}${entity.kind} ${entity.id}: ${reason}`,
    ...outline(causes, depth + 1),
  ]);

/** Whatever state a test left its model in, a forced destroy must leave nothing of it. */
export async function destroyWithoutTrace(plane, model) {
  await model.call('destroyModel', { ...NOW, storage: 'destroy' });
  await model.untilDestruction(({ phase }) => phase === 'done');
  await until(async () => expect(await strayRecords(plane.engines.directory)).toEqual([]));
  expect(plane.cloud.heldFor(model.uuid)).toEqual([]);
  expect(plane.errors).toEqual([]);
}

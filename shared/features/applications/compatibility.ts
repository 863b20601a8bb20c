// The checks that a refresh makes: what a new charm must keep of the charm that it replaces.
import type { CharmDescription, CharmStorage } from '../../contract/api/schemas/charm.ts';
import { WispError } from '../../contract/errors.ts';
import { groupBy } from '../../contract/lists.ts';
import { applicationOf } from '../../contract/names.ts';
import { counted } from '../../contract/text/words.ts';
import { isPeer, relationName } from '../../contract/values/endpoints.ts';
import type { Change } from '../../kernel/change.ts';
import type { Model } from '../../records/entities/model.ts';
import { offers } from '../../records/entities/offer.ts';
import { endsFor, type Relation } from '../../records/entities/relation.ts';
import { guardSequences } from '../../records/entities/sequences.ts';
import { storages } from '../../records/entities/storage.ts';

interface Replacement {
  application: string;
  previous: CharmDescription;
  next: CharmDescription;
  relations: Relation[];
}

/** Throws the first reason why the application cannot take the new charm. */
export async function checkReplacement(
  change: Change,
  model: Model,
  replacement: Replacement,
): Promise<void> {
  const { previous, next } = replacement;
  if (previous.subordinate !== next.subordinate) {
    const which = next.subordinate ? 'is a subordinate, and the present one is not' : 'is not a subordinate';
    refuse(`the new charm ${which}`, 'Deploy it as another application.');
  }
  checkRelations(model, replacement);
  await checkOffers(change, model, replacement);
  for (const store of previous.storage) await checkStorage(change, model, replacement, store);
}

function keepsEndpoint({ previous, next }: Replacement, name: string): boolean {
  const [before, after] = [previous, next].map(({ endpoints }) =>
    endpoints.find((each) => each.name === name),
  );
  return (
    after !== undefined &&
    (['role', 'interface', 'scope'] as const).every((key) => before?.[key] === after[key])
  );
}

function checkRelations(model: Model, replacement: Replacement): void {
  const { application, next } = replacement;
  const ownEnd = (relation: Relation) => endsFor(relation, `${application}/0`).own;
  // A peer relation ends with its endpoint, since no user can remove it.
  const endsByItself = (relation: Relation): boolean =>
    isPeer(relation) &&
    (relation.removal !== undefined ||
      !next.endpoints.some(({ name }) => name === ownEnd(relation).endpoint));
  const kept = replacement.relations.filter(
    (relation) => !ownEnd(relation).implicit && !endsByItself(relation),
  );
  for (const [name, using] of groupBy(kept, (relation) => ownEnd(relation).endpoint)) {
    const relation = using[0] as Relation;
    const endpoint = next.endpoints.find((each) => each.name === name);
    if (!keepsEndpoint(replacement, name)) {
      refuse(
        `the new charm ${endpoint ? 'changes' : 'drops'} endpoint "${name}", which would break relation "${relationName(relation)}"`,
        isPeer(relation)
          ? 'Give the changed endpoint another name.'
          : `Run "wisp remove-relation -m ${model.name} ${relation.id}", and wait until the relation has gone.`,
      );
    }
    if (using.length > (endpoint?.limit ?? Infinity)) {
      const most = counted(endpoint?.limit ?? 0, 'relation');
      refuse(
        `endpoint "${name}" has ${using.length} relations, and the new charm takes at most ${most} there`,
        'Remove some first.',
      );
    }
  }
}

async function checkOffers(change: Change, model: Model, replacement: Replacement): Promise<void> {
  await guardSequences(change, model.uuid, 'offer');
  for (const offer of await change.list(offers.range(model.uuid))) {
    const lost =
      offer.application === replacement.application &&
      offer.endpoints.find(({ name }) => !keepsEndpoint(replacement, name));
    if (!lost) continue;
    refuse(
      `the new charm drops or changes endpoint "${lost.name}", which offer "${offer.name}" shares`,
      `Run "wisp remove-offer ${model.name}.${offer.name}" first.`,
    );
  }
}

async function checkStorage(
  change: Change,
  model: Model,
  { application, next }: Replacement,
  before: CharmStorage,
): Promise<void> {
  const { name } = before;
  const after = next.storage.find((store) => store.name === name);
  const changed =
    after && (['type', 'shared', 'location'] as const).find((key) => before[key] !== after[key]);
  const room = after && !changed ? (after.maximumCount ?? Infinity) : 0;
  if (room >= (before.maximumCount ?? Infinity)) return;
  await guardSequences(change, model.uuid, 'storage', 'attachment');
  const instances = await change.list(storages.range(model.uuid, `${name}/`));
  const attachedTo = instances.flatMap(({ unit }) =>
    unit && applicationOf(unit) === application ? [unit] : [],
  );
  const [unit] = [...groupBy(attachedTo, (name) => name)].find(([, held]) => held.length > room) ?? [];
  if (unit === undefined) return;
  const what = changed
    ? `changes "${changed}" of`
    : after
      ? `takes at most ${counted(room, 'instance')} of`
      : 'drops';
  refuse(
    `the new charm ${what} storage "${name}", which ${unit} ${room > 0 ? 'has more of' : 'uses'}`,
    'Detach that storage first, or deploy the charm as another application.',
  );
}

function refuse(cause: string, hint: string): never {
  throw new WispError('refused', cause, hint);
}

import type { HookSnapshot, RelationData, RelationSnapshot } from '../../contract/api/schemas/hook.ts';
import { effectiveConfig } from '../../contract/charm/config.ts';
import { WispError } from '../../contract/errors.ts';
import { applicationOf } from '../../contract/names.ts';
import { jsonBytes } from '../../contract/text/exact-json.ts';
import { isPeer } from '../../contract/values/endpoints.ts';
import type { Change } from '../../kernel/change.ts';
import { keyText } from '../../kernel/store/store.ts';
import { applicationStatuses, charmUrl, requireApplication } from '../../records/entities/application.ts';
import { type Hook, hookName, isAboutStorage } from '../../records/entities/hook.ts';
import { declaredEgress, endsFor, type Relation } from '../../records/entities/relation.ts';
import { bagKey } from '../../records/entities/relation-data.ts';
import type { Unit } from '../../records/entities/unit.ts';
import { unitRemoval } from '../../records/state/lineage.ts';
import { containerOf, isLeader, publicAddressOf, relationsOf, zoneOf } from '../../records/state/lookups.ts';
import type { ModelState } from '../../records/state/state.ts';
import { charmOf, readUnitCharm } from '../../records/state/unit-charm.ts';
import { modelDuration } from '../models/config.ts';
import { charmLogLevel } from '../models/hook-options.ts';
import { proxyVariables } from '../models/site-options.ts';
import { isCounterpart, membersForHook } from '../relations/counterparts/index.ts';
import { secretOfHook } from '../secrets/hooks.ts';
import { lastUsedBy, mountOf } from '../storage/disks.ts';
import { modelAcross } from './relation-model.ts';

/** A snapshot holds this much relation data. Any more is read when the hook first asks for it. */
const INLINE_BAGS = 100;
const INLINE_BYTES = 2_000_000;

/** All that the tools of a hook may read or, without `hook`, those of a task. */
export async function takeSnapshot(
  change: Change,
  state: ModelState,
  unit: Unit,
  address: string,
  hook?: Hook,
): Promise<HookSnapshot> {
  const { model } = state;
  const application = applicationOf(unit.name);
  const leader = isLeader(state, unit.name);
  const [record, applicationStatus, { description, values }, relations] = await Promise.all([
    requireApplication(change, model, application),
    leader ? change.get(applicationStatuses.key(model.uuid, application)) : undefined,
    readUnitCharm(change, model, unit),
    snapshotRelations(change, state, unit, hook),
  ]);
  const config = effectiveConfig(description.options, values);
  return {
    name: hook ? hookName(hook) : '',
    ...(hook && fieldsOfHook(state, unit, hook)),
    timeoutMs: modelDuration(model, change.context.settings, 'hook-timeout') || undefined,
    model: { name: model.name, uuid: model.uuid },
    charmUrl: charmUrl(charmOf(record, unit)),
    principal: unit.principal,
    address,
    publicAddress: publicAddressOf(state, unit.machine) ?? address,
    leader,
    config,
    unsetOptions: Object.keys(description.options).filter((name) => !Object.hasOwn(config, name)),
    applicationStatus,
    logLevel: charmLogLevel(model, unit.name),
    environment: { ...proxyVariables(model), JUJU_AVAILABILITY_ZONE: zoneOf(state, unit.machine) ?? '' },
    ports: unit.ports,
    status: unit.workload ?? { status: 'unknown', message: '' },
    relations,
    unmount: hook && lastUsedBy(state, unit, hook),
    endpoints: [
      ...new Set([
        ...description.endpoints.map(({ name }) => name),
        ...(description.extraBindings ?? []),
        'juju-info',
      ]),
    ],
    storageNames: description.storage.map(({ name }) => name),
    storage: Object.entries(unit.storage).flatMap(([id, { attached }]) => {
      const mount = mountOf(state, unit, id);
      return mount && (attached || isAboutStorage(hook, id)) ? [mount] : [];
    }),
  };
}

/** Reads relation data that the hook's snapshot had no room for, or whose unit has departed. */
export async function readRelationData(
  change: Change,
  state: ModelState,
  unit: Unit,
  relationId: number,
  owner: string,
): Promise<RelationData> {
  const relation = unit.relations[relationId] && state.relations.get(String(relationId));
  if (!relation) throw new WispError('not-found', 'relation not found');
  if (!mayRead(state, unit, relation, owner)) throw new WispError('forbidden', 'permission denied');
  const bag = await change.get(bagKey(state.model.uuid, relationId, owner));
  if (!bag && owner.includes('/'))
    throw new WispError('not-found', `unit "${owner}" has never been in this relation`);
  return bag?.data ?? {};
}

/** Juju's rules: everyone reads the other side, a unit its own data, and the leader its application's. */
function mayRead(state: ModelState, unit: Unit, relation: Relation, owner: string): boolean {
  const { own, remote } = endsFor(relation, unit.name);
  if (owner === unit.name || owner === remote.application) return true;
  if (owner === own.application) return isLeader(state, unit.name);
  if (!owner.startsWith(`${remote.application}/`)) return false;
  if (relation.scope === 'global' || containerOf(state, unit).includes(owner)) return true;
  const progress = unit.relations[relation.id];
  return progress !== undefined && isCounterpart(progress, owner);
}

function fieldsOfHook(state: ModelState, unit: Unit, hook: Hook): Partial<HookSnapshot> {
  if ('secret' in hook) return { secret: secretOfHook(hook) };
  if ('storage' in hook) return { storageId: hook.storage };
  if (!('relation' in hook)) return {};
  const departingUnit = unitRemoval(state, unit) ? unit.name : hook.remoteUnit;
  return {
    relationId: hook.relation,
    remoteUnit: hook.remoteUnit,
    ...(hook.kind === 'departed' && { departingUnit }),
  };
}

async function snapshotRelations(
  change: Change,
  state: ModelState,
  unit: Unit,
  hook: Hook | undefined,
): Promise<RelationSnapshot[]> {
  const entries = relationsOf(state, unit).flatMap((relation) => {
    const progress = unit.relations[relation.id];
    if (!progress) return [];
    const ownHook = hook && 'relation' in hook && hook.relation === relation.id ? hook : undefined;
    const { own, remote } = endsFor(relation, unit.name);
    const snapshot: RelationSnapshot = {
      id: relation.id,
      endpoint: own.endpoint,
      peer: isPeer(relation),
      remoteApplication: remote.application,
      ...membersForHook(progress, remote.application, ownHook),
      bags: {},
      egress: declaredEgress(relation),
    };
    const main = [
      ...new Set([unit.name, remote.application, own.application, ownHook?.remoteUnit ?? unit.name]),
    ];
    return [{ relation, snapshot, main: main.filter((owner) => mayRead(state, unit, relation, owner)) }];
  });
  const wanted = [
    ...entries.flatMap(({ snapshot, main }) => main.map((owner) => ({ snapshot, owner }))),
    // A large relation lists no `members`, so their bags stay out: the few that fit would only slow each of its hooks.
    ...entries.flatMap(({ snapshot }) => snapshot.members.map((owner) => ({ snapshot, owner }))),
  ];
  const [models] = await Promise.all([
    Promise.all(entries.map(({ relation }) => modelAcross(change, state.model.uuid, relation))),
    fillBags(change, state.model.uuid, unit, wanted.slice(0, INLINE_BAGS)),
  ]);
  return entries.map(({ snapshot }, index) => ({ ...snapshot, modelUuid: models[index] }));
}

/** Another hook's commit of several bags can land between these reads, so their versions are checked afterwards. */
async function fillBags(
  change: Change,
  model: string,
  unit: Unit,
  wanted: { snapshot: RelationSnapshot; owner: string }[],
): Promise<void> {
  const keys = wanted.map(({ snapshot, owner }) => bagKey(model, snapshot.id, owner));
  const found = await Promise.all(keys.map((key) => change.get(key)));
  // Only the unit's own hooks write its data, and a lone bag cannot be torn.
  const shared = new Map(
    keys.filter((_, index) => wanted[index]?.owner !== unit.name).map((key) => [keyText(key), key]),
  );
  if (shared.size > 1) await change.confirmUnchanged([...shared.values()]);
  let bytes = 0;
  for (const [index, { snapshot, owner }] of wanted.entries()) {
    const data = found[index]?.data ?? {};
    bytes += jsonBytes(data);
    if (bytes <= INLINE_BYTES) snapshot.bags[owner] = data;
  }
}

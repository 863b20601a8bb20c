import { isDeepStrictEqual } from 'node:util';
import { hasPods } from '../../clouds/registry.ts';
import type { CharmReport } from '../../contract/api/routes/charm.ts';
import type { Output, Parsed } from '../../contract/api/routes/index.ts';
import type { CharmDescription, ConfigValues } from '../../contract/api/schemas/charm.ts';
import { carryConfig } from '../../contract/charm/config.ts';
import { checkCharm } from '../../contract/charm/rules.ts';
import { WispError } from '../../contract/errors.ts';
import { LIMITS } from '../../contract/limits.ts';
import { isPeer } from '../../contract/values/endpoints.ts';
import type { Change } from '../../kernel/change.ts';
import {
  type Application,
  applications,
  configs,
  descriptions,
  readDescription,
  requireApplication,
  requireLiveApplication,
  retiredConfigs,
  retiredDescriptions,
} from '../../records/entities/application.ts';
import type { Model } from '../../records/entities/model.ts';
import type { Relation } from '../../records/entities/relation.ts';
import { impliedRemoval } from '../../records/entities/removal.ts';
import { charmResourceFiles } from '../../records/entities/upload.ts';
import { observeModel } from '../../records/state/state.ts';
import { checkVolumesSuffice, refuseStorageChange } from '../pods/refusals.ts';
import { doomRelation } from '../relations/ending.ts';
import { addPeerRelation, readRelations } from '../relations/integrate.ts';
import { describeCharmResource, setCharmResources } from './charm-resources.ts';
import { checkReplacement } from './compatibility.ts';
import { setConfig } from './config.ts';
import { exceptionalUnits } from './exceptional-units.ts';
import { checkProfile } from './profile-rules.ts';
import { refitStorage } from './refit-storage.ts';
import { setTrust } from './trust.ts';
import { forgetRetiredCharms } from './unused-files.ts';
import { claimUpload, type Uploader } from './uploads.ts';

type Request = Parsed<'refresh'>;

/** Changes only the application's records. Each unit upgrades when its agent next asks for a hook. */
export async function refresh(
  change: Change,
  uploader: Uploader,
  model: Model,
  request: Request,
): Promise<Output<'refresh'>> {
  const application = await requireLiveApplication(change, model, request.application);
  const { name } = application;
  const previous = await readDescription(change, model, name);
  const before = await settingsOf(change, model, application);
  const { force, trust = application.trust } = request;
  if (request.charm) checkProfile(model, request.charm.description, { force, trust });
  const droppedOptions = request.charm
    ? await replaceCharm(change, uploader, model, application, request.charm)
    : [];
  const description = await readDescription(change, model, name);
  if (request.channel !== undefined) follow(application, request.channel);
  application.base = request.base ?? application.base;
  if (request.storage.length > 0) refuseStorageChange(model);
  const seen = await observeModel(change.context, model);
  if (hasPods(model)) checkVolumesSuffice(model, application, previous.storage, description.storage);
  else
    await refitStorage(
      change,
      seen.state,
      application,
      [previous.storage, description.storage],
      request.storage,
    );
  await setCharmResources(change, uploader, model, name, description, request.resources);
  await setConfig(change, model, name, { set: request.config, reset: request.reset });
  if (request.trust !== undefined) await setTrust(change, model, name, request.trust);
  if (request.charm || request.resources.length > 0) {
    application.charmVersion++;
    application.forceUnits = undefined;
    change.markDue({ kind: 'unused-files', model: model.uuid, id: name });
  }
  if (request.forceUnits) application.forceUnits = true;
  change.put(applications.key(model.uuid, name), application);
  const after = await settingsOf(change, model, application);
  return {
    revision: application.charm.revision,
    droppedOptions,
    changed: Object.keys(after).filter((setting) => !isDeepStrictEqual(after[setting], before[setting])),
    units: exceptionalUnits(seen, application),
  };
}

/** A copy of the settings that a refresh can change, apart from the charm and the charm resources. */
async function settingsOf(
  change: Change,
  model: Model,
  application: Application,
): Promise<Record<string, unknown>> {
  const { name, charm, base, storage, trust } = application;
  return structuredClone({
    channel: charm.origin.source === 'charmhub' && charm.origin.channel,
    base,
    storage: storage.map((directive) => [directive.name, directive.pool, directive.count, directive.sizeMib]),
    options: await change.get(configs.key(model.uuid, name)),
    trust,
  });
}

/** Gives the names of the options whose values were dropped, because the new charm cannot take them. */
async function replaceCharm(
  change: Change,
  { blobs, user }: Uploader,
  model: Model,
  application: Application,
  { upload, description: next, origin }: NonNullable<Request['charm']>,
): Promise<string[]> {
  const { name, charm } = application;
  checkCharm(next);
  const [previous, values = {}, relations] = await Promise.all([
    readDescription(change, model, name),
    change.get(configs.key(model.uuid, name)),
    readRelations(change, model, application.relations),
  ]);
  await checkReplacement(change, model, { application: name, previous, next, relations });
  await retireCharm(change, model, application, previous, values);
  const nextLocal = charm.origin.source === 'local' ? charm.revision + 1 : 0;
  application.charm = {
    ...(await claimUpload(change, blobs, model.uuid, name, upload)),
    name: next.name,
    revision: origin.source === 'local' ? nextLocal : origin.revision,
    origin,
    hasProfile: next.lxdProfile && true,
  };
  const carried = carryConfig(next.options, values);
  change.put(descriptions.key(model.uuid, name), next);
  change.put(configs.key(model.uuid, name), carried);
  await matchPeers(change, model, user, application, next, relations);
  return Object.keys(values).filter((option) => !Object.hasOwn(carried, option));
}

async function retireCharm(
  change: Change,
  model: Model,
  application: Application,
  description: CharmDescription,
  values: ConfigValues,
): Promise<void> {
  const isFull = (): boolean => (application.retiredCharms?.length ?? 0) >= LIMITS.retiredCharms;
  if (isFull()) await forgetRetiredCharms(change, model.uuid, application);
  if (isFull()) {
    throw new WispError(
      'refused',
      `units of "${application.name}" still run ${LIMITS.retiredCharms} earlier charms`,
      `Run "wisp status -m ${model.name}" to see which, and resolve or remove them.`,
    );
  }
  const { charm, retiredCharms = [] } = application;
  application.retiredCharms = [...retiredCharms, { ...charm, retiredAt: change.now }];
  change.put(retiredDescriptions.key(model.uuid, charm.id), description);
  change.put(retiredConfigs.key(model.uuid, charm.id), values);
}

async function matchPeers(
  change: Change,
  model: Model,
  user: string,
  application: Application,
  { endpoints }: CharmDescription,
  relations: Relation[],
): Promise<void> {
  const wanted = endpoints.filter(({ role }) => role === 'peer');
  const present = relations.filter((relation) => isPeer(relation) && !relation.removal);
  for (const { id, provider } of present) {
    if (wanted.some(({ name }) => name === provider.endpoint)) continue;
    const target = { kind: 'relation', id: String(id) } as const;
    await doomRelation(change, model.uuid, id, impliedRemoval(target, change.now, user));
    change.markDue({ kind: 'removal', model: model.uuid });
  }
  for (const endpoint of wanted) {
    if (present.some(({ provider }) => provider.endpoint === endpoint.name)) continue;
    await addPeerRelation(change, model, application, endpoint);
  }
}

function follow({ name, charm }: Application, channel: string): void {
  if (charm.origin.source === 'local') {
    throw new WispError('refused', `"${name}" runs a local charm, which has no channel`);
  }
  charm.origin.channel = channel;
}

export async function reportCharm(change: Change, model: Model, name: string): Promise<CharmReport> {
  const [{ charm, base }, description, files = []] = await Promise.all([
    requireApplication(change, model, name),
    readDescription(change, model, name),
    change.get(charmResourceFiles.key(model.uuid, name)),
  ]);
  return { ...charm, base, description, resources: files.map(describeCharmResource) };
}
